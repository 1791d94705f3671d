"""Reads and wakes on a profile of a million messages."""
