"""Plugins' entries and LLM tools, as a model meets them. The companion and MCP share all of it."""
