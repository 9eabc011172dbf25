"""Plugin packages: reading, checking and building them."""
