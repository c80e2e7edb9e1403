"""The kinds of check. Each module here is one, and has:

- a subclass of `BaseCheck`: its settings, its sentences in the prompt, and its proposal;
- `async def grade(check, work) -> Outcome`, which is given the settings as plain data.

A built package carries `grade` and what that reaches, so `grade` must not use the class.
"""

import pkgutil
from importlib import import_module

from engine.specs.settings import kinds

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

KINDS = kinds()
