"""HTTP, the event stream and MCP: thin adapters over `Host`."""
