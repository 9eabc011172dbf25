"""Installing, upgrading, rolling back and uninstalling plugins."""
