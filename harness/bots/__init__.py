"""The PersonaBot registry."""
