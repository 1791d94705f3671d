"""The host's connections to others: HTTP, WebSocket, TLS, proxies, and fetching for a model."""
