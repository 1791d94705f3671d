"""Git Memory. pygit2 is imported only in a worker process, by way of `operations`."""
