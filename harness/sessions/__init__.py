"""Sessions: who owns each, its append-only log, and the inputs that wait for it."""
