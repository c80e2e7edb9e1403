"""The one way out for a task's data: to a release, an evaluator, an export or a model."""
