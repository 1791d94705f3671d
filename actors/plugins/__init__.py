"""Running the toolsets of other packages, each in processes of its own."""
