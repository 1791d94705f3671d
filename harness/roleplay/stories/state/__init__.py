"""A story's private JSON, and what may change it. All of this is pure."""
