"""What waits for a bot's Memory: its operations, its persona and its scans."""
