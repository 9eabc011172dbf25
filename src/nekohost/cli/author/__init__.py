"""`neko-plugin`, the command for people who write plugins."""
