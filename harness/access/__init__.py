"""What a Session may touch: Workspace Grants, approvals and the Human's saved rules."""
