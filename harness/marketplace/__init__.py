"""Finding, reading and publishing bots and skills that are in public Git repositories."""
