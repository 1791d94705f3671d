"""Lark and Feishu, by their long connection."""

from actors.providers.lark.adapter import Lark

__all__ = ["Lark"]
