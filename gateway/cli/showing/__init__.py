"""The host's records, in the user's words."""
