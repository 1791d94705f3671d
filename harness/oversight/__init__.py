"""What the Human sees of the bots: projections over the other modules, and the Human's answers."""
