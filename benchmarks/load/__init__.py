"""The host under load: many bots, long contexts, fast senders and many listeners."""
