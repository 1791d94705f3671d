"""JSON-RPC over WebSocket: the method registry and one client's connection."""
