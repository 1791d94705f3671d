"""Discord, by its Gateway and its HTTP API."""

from actors.providers.discord.adapter import Discord

__all__ = ["Discord"]
