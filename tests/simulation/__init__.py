"""The whole host under a seeded scheduler, with faults. docs/guarantees.md says how to run it."""
