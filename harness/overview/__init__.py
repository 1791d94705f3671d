"""The whole profile at a glance: today, trends and the backlog."""
