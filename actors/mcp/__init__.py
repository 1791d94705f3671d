"""Talking to MCP servers. Only `servers.py` is loaded before one is used: the SDK is heavy."""
