"""What every kind of check runs on: a variant's files, isolation, the judge, and the score.

A built package carries the part that its checks reach (see `engine.builder.library`). So imports
from the engine stand at the top of a module: ALE's loader forgets a task's modules once main.py has
loaded. Each probe imports them again, so records are named tuples: dataclasses are slow to define.
"""
