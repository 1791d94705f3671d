"""Roleplay: the library of assets, the lore in them, and stories."""
