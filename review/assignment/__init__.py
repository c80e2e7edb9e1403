"""Choosing reviewers for tasks: automatically, or in bulk after a preview."""
