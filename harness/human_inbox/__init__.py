"""The Human Inbox: what waits for the Human, projected from other modules, and the answers."""
