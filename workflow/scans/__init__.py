"""What a stored file gives away: names, personal data and keys."""
