"""Finding messages by their words, author and time."""
