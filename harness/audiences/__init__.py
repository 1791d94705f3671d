"""Audiences. A model can be talked into anything, so it must not hold what its reader may not see.

A bot has one Inbox and one Orchestrator Session for each audience: its Human's, which is `home`,
and one for each other conversation. All that a Session starts belongs to the same audience.
"""
