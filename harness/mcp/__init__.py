"""The MCP servers of each bot, their secrets, and their tools as models are told of them."""
