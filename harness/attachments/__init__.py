"""Attachments: real files in the profile, each with a `file_id`. Their bytes never change."""
