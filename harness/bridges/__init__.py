"""Bots on other platforms. All policy is here; an adapter only verifies, normalises and executes."""
