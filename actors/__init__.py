"""What waits: the supervised Trio actors of a running host."""
