"""Skills: folders with a SKILL.md, listed briefly and read on demand."""
