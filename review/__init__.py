"""Gate 3: assignment, reviews, threads and verdicts."""
