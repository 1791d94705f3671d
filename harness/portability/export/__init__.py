"""PersonaBot Export and Import: one bot, in a file that is meant for somebody else."""
