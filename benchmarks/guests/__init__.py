"""A thousand guests on one bot."""
