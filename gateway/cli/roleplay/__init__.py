"""What the `story` commands share."""
