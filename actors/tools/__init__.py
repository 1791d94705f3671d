"""The tools that models call: thin adapters over harness commands, one file a subject.

A file is picked up by being here. It offers `TOOLS` to the Orchestrator, `WORKER_TOOLS` to
Assignments and Subagents, `ASSIGNMENT_TOOLS` to Assignments alone, and `SOURCES` to all.
"""
