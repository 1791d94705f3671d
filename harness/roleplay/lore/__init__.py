"""Which entries of world books enter a prompt, and the macros in them. Pure, given a seed."""
