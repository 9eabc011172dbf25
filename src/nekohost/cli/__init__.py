"""The `nekohost` and `neko-plugin` commands."""
