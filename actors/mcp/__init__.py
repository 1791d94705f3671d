"""Talking to MCP servers. No module that imports the SDK is loaded before one is used."""

import logging

# The SDK logs what servers send, secrets and all.
for _name in ("mcp", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)
