"""The one turn loop that every role runs."""
