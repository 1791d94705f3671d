"""Telegram, by long polling of the Bot API."""

from actors.providers.telegram.adapter import Telegram

__all__ = ["Telegram"]
