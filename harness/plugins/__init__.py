"""Toolsets that other packages add. A plugin imports these three names, and nothing else."""

from harness.plugins.interface import Caller, ToolError, Toolset

__all__ = ["Caller", "ToolError", "Toolset"]
