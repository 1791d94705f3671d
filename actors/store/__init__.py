"""The Database actor, and the facts that it publishes."""
