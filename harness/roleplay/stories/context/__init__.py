"""What the model is given for one turn."""
