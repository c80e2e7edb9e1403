"""Looks for an answer, by content, in files of any format. It runs no grader."""
