from packages.samples import wheels  # noqa: F401
