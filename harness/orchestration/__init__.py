"""A PersonaBot as a whole: its life cycle, its harvests and how its turns end."""
