"""All that imports pydantic-ai, which takes a second or two."""
