"""Moving a bot in from OpenClaw, Hermes or nanobot. Nothing here writes to their folders."""
