"""Schedules, whose firings are Source Events."""
