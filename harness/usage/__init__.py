"""Tokens spent, by bot and day."""
