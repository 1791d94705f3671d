"""What the contestants other than BotHarness run, each in a process of its own."""
