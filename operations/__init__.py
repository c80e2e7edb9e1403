"""Keeping an installation running: jobs, accounts, checks and backups."""
