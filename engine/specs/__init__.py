"""What the kinds of check are written with: settings, a task's files, and proposals."""
