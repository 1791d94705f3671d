"""What faces people: the WebSocket protocol, its Python client and the command line."""
