"""Evidence for tasks that cannot run here."""
