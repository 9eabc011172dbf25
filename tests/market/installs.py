"""Installing over HTTP, and looking at the result."""


def plan(server, source=None, **options):
    return _post(server, "plan", source, options)


def install(server, source=None, **options):
    return _post(server, "install", source, options)


def installed(server, source=None, **options):
    """The first plugin of an install that must succeed."""
    reply = install(server, source, **options)
    assert reply.status_code == 200, reply.text
    return reply.json()["installed"][0]


def refusal(reply):
    assert reply.is_error, reply.text
    return f"{reply.headers['X-Error-Code']}: {reply.json()['detail']}"


def origins(server):
    return {each["plugin_id"]: each for each in server.http.get("/api/origins").json()["plugins"]}


def updates(server, **options):
    """The update of each plugin, or why it could not be checked."""
    found = server.http.post("/api/updates/check", params=options).json()["plugins"]
    return {it["plugin_id"]: (it["problem"] or {}).get("message", it["update"]) for it in found}


def leftovers(data):
    return list((data / ".neko-plugin-installations").glob(".scratch-*"))


def _post(server, step, source, options):
    params = options if source is None else {"source": source, **options}
    return server.http.post(f"/api/packages/{step}", params=params)
