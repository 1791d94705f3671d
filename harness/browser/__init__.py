"""Which bots may use a browser, and what they did with it."""
