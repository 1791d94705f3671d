"""The models that the Human has configured, and their keys."""
