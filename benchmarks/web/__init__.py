"""The web client in real Chromium, on a long Channel and a long roster."""
