"""The profile's SQLite database: connections, the writer lease and the Schema Generation."""
