"""What every gate shares: tasks, revisions, moves, seats, conflicts and who sees what."""
