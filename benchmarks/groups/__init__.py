"""What a group costs its bots."""
