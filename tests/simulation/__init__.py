"""The whole host under a seeded scheduler, with faults.

docs/contributing/guarantees.md says how to run it.
"""
