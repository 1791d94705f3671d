"""Which bots may use a desktop, and which one."""
