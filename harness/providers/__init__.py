"""Bots on other platforms. All policy is here, and none in an adapter."""
