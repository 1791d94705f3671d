"""Everyday jobs with checkable results, given to a real model through each of three hosts."""
