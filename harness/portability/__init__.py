"""Taking data to another profile: backups, exports and their file format."""
