"""Profile Backup, Restore and Transfer."""
