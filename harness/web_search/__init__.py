"""Which service the bots search the web with, and asking the Human to pick one."""
