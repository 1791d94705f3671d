"""One measurement a file. Those that take a `Stage` work with any contestant."""
