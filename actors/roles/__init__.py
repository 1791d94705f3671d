"""Who runs the turn loop: the Orchestrator, Assignments and Subagents."""
