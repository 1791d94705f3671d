"""Guided set-up of models, bots and platform accounts."""
