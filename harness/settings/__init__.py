"""Profile-wide limits that only the Human changes."""
