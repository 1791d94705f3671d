"""What running a bot's browser and running its desktop have in common."""
