"""Signed requests from CI, monitoring and the like. Nothing can be sent back."""

from actors.providers.webhook.adapter import Webhook

__all__ = ["Webhook"]
