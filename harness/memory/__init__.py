"""Git Memory. What imports pygit2 runs in a worker process only: see `operations`."""
