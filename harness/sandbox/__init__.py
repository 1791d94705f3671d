"""What a sandboxed command sees, and how bubblewrap is told. Only Linux runs any of this."""
