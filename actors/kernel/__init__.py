"""A small actor kernel on Trio. It knows nothing of bots."""
