"""The Human's view of a bot's Inbox: what waits in it, and what became of each message."""
