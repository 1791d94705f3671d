"""The Human's daily browser, driven through its extension."""
