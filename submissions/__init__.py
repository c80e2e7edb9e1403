"""Gate 2: the editor in which an expert writes a task, and the assistant."""
