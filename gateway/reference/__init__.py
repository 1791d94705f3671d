"""What `make reference` generates from the methods."""
