"""One measurement a file. Each works with any contestant."""
