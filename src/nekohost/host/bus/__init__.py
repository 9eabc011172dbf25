"""The recent records that plugins can read, and the pushes that they add."""
