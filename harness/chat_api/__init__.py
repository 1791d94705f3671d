"""Talking to a bot through an OpenAI-compatible API: its tokens, requests and answers."""
