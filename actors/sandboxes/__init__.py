"""The sandbox that a Session keeps while it works, and its ways out and in. Loaded on first use."""
