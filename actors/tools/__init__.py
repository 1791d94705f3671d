"""The tools that models call: thin adapters over harness commands."""
