"""Durable deadlines, in one indexed table."""
