"""Calendar events, with times in UTC and each occurrence of a series as a row of its own."""

from datetime import UTC, datetime
from itertools import islice
from typing import Any

from engine.shapes.decoding import decode
from engine.shapes.tables import Sheets

NAME = "an iCalendar file"
SUFFIXES = ("ics", "ical")
SHAPE = Sheets
KEYS = ("start", "summary")
CORE = ("end",)
LIBRARIES = ("icalendar", "recurring-ical-events")
TEXTS = ("summary", "location", "description")
MOST_EVENTS = 5000


def read(data: bytes, name: str) -> Sheets:
    import icalendar
    import recurring_ical_events

    calendar: Any = icalendar.Calendar.from_ical(decode(data, name).encode())
    rows: list[Any] = [["start", "end", *TEXTS, "attendees"]]
    events: Any = recurring_ical_events.of(calendar).all()
    for event in islice(events, MOST_EVENTS):
        people = event.get("attendee", [])
        addresses = sorted(
            str(a).lower() for a in (people if isinstance(people, list) else [people])
        )
        rows.append([event.start, event.end, *map(event.get, TEXTS), " ".join(addresses)])
    return Sheets.of({"": rows}, keys=KEYS)


def write(shape: Sheets, like: bytes) -> bytes:
    import icalendar

    def moment(text: str, whole_days: bool) -> Any:
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            return icalendar.vText(text)
        return time.date() if whole_days else time.replace(tzinfo=UTC)

    calendar = icalendar.Calendar(version="2.0", prodid="-//Fivegate//EN")
    for number, record in enumerate(shape.records()):
        event = icalendar.Event(uid=str(number))
        whole_days = ":" not in record["start"] + record["end"]
        for key in ("start", "end"):
            event.add(f"dt{key}", moment(record[key], whole_days))
        for key in filter(record.get, TEXTS):
            event.add(key, record[key])
        for address in record["attendees"].split():
            event.add("attendee", address)
        calendar.add_component(event)
    return calendar.to_ical()
