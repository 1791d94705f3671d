"""Source Events, Channels and their timelines."""
