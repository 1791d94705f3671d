"""HTTP and what streams over it. A URL that a model chose never leads into the Host's network."""
