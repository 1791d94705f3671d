"""Other computers on which Assignments work: what is stored of them, and how each is reached."""
