"""Plugin packages: reading and building them, and installing, upgrading and removing plugins."""
