"""Having the system run a profile's host: as a systemd user unit, or as a launchd agent."""
