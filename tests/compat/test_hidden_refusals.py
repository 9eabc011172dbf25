"""A plugin that expects every file to be readable may take a refused folder for an empty one."""

import json

from support import serve, write_files, write_plugin

BACKUP = """
@plugin_entry()
def back_up(self):
    return [name for _, _, names in os.walk(self.storage_dir.parents[1] / "config") for name in names]
"""


def test_call_shows_a_refusal_that_the_plugin_hid_until_the_user_answers_it(tmp_path):
    data = write_files(tmp_path / "data", {"config/characters.json": "{}"})
    right = f"read={data / 'config'}"
    with serve(data, write_plugin(tmp_path, BACKUP)) as server:
        refused = server.cli("call", "demo", "back_up")
        assert (json.loads(refused.stdout), right in refused.stderr) == ([], True)
        server.cli("allow", "demo", right)
        allowed = server.cli("call", "demo", "back_up")
        assert (json.loads(allowed.stdout), allowed.stderr) == (["characters.json"], "")
