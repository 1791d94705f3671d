"""Group Channels: their life cycle, members, invitations and join requests."""
