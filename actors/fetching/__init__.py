"""Fetching a URL that a model chose, without letting it into the Host's own network."""
