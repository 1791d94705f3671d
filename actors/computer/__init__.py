"""The desktops that bots use. `x11` is the driver, a program that runs beside the desktop."""
