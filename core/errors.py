"""The ways in which a service says no. Pages and the API show each message as it is."""

from engine.errors import Invalid

__all__ = ["Forbidden", "Gone", "Invalid", "Refused", "Stale", "Unconfirmed", "describe"]


class Refused(Invalid):
    """The request is well formed, but a rule does not allow it now."""


class Stale(Refused):
    """Someone else changed the thing after this person saw it."""


class Forbidden(Refused):
    """This person may not do that."""


class Gone(Refused):
    """A file was erased, or the store has lost it."""


class Unconfirmed(Exception):
    """The store did not keep a file. That is its failure, and no fault of the request."""


def describe(error: Invalid) -> tuple[int, str]:
    """The HTTP status and the API's error code."""
    match error:
        case Forbidden():
            return 403, "forbidden"
        case Gone():
            return 410, "gone"
        case Stale():
            return 409, "stale"
        case Refused():
            return 409, "refused"
        case _:
            return 400, "invalid"
