"""The RPC methods, one file a subject."""
