"""Archiving and deleting bots, Content Purge, and the Purge Ledger."""
