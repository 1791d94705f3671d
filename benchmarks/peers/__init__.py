"""BotHarness beside every peer, in one run: `make bench-peers`."""
