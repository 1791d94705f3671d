"""The root of the actor tree, and the actors that serve all bots."""
