"""How the Human has arranged their Channels, and what is unread in each."""
