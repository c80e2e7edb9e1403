"""What files are read into. Checks, probes, scans and previews know these, and no format.

Each shape gives all its text, seen or not, through `passages()`.
"""

from typing import NamedTuple

# What any grader may need to read text and dates, by pip's names.
LIBRARIES = ("chardet", "python-dateutil")


class Passage(NamedTuple):
    text: str
    name: str = ""
    """The sheet, table or array that holds it."""
    concealment: str = ""
    """What keeps it out of plain sight, such as "a hidden sheet"."""
