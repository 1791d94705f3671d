"""Calls to model servers: one wire format a file, and one retry policy."""
