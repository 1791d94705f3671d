"""The driver for X11 and AT-SPI. It runs in a process of its own, and the host never imports it."""
