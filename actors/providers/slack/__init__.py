"""Slack, over Socket Mode."""

from actors.providers.slack.adapter import Slack

__all__ = ["Slack"]
