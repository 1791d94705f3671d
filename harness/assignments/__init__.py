"""Assignments: the Directory, requests, reports, capacity and Lifecycle Notices."""
