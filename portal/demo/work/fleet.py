"""A deck: whether a council should lease its refuse lorries or buy them."""

from pptx import Presentation

from portal.demo.work import saved, table

# Each cost: its option, its name, what it is each time, and how often it falls in seven years.
COSTS = [
    ("Lease", "Rental", 412_000, 7),
    ("Lease", "Excess mileage", 18_500, 7),
    ("Lease", "Return charges", 96_000, 1),
    ("Buy", "Purchase", 2_240_000, 1),
    ("Buy", "Maintenance", 131_000, 7),
    ("Buy", "Resale", -385_000, 1),
]


def files() -> dict[str, bytes]:
    totals = {
        option: sum(amount * times for of, _, amount, times in COSTS if of == option)
        for option in ("Lease", "Buy")
    }
    exact = {option: f"£{total:,}" for option, total in totals.items()}
    short = {option: f"£{total / 1e6:.2f}m" for option, total in totals.items()}
    return {
        "input/costs.csv": table("option cost pounds times", COSTS),
        "reference/fleet.pptx": _deck(exact, "Buy"),
        "right/Figures in millions/fleet.pptx": _deck(short, "Buy"),
        "wrong/The opposite advice/fleet.pptx": _deck(exact, "Lease"),
    }


def _deck(totals: dict[str, str], advice: str) -> bytes:
    slides = {
        "Replacing the refuse fleet (a sample)": "Twelve lorries are due for replacement.",
        **{option: f"The seven-year cost is {total}." for option, total in totals.items()},
        "Recommendation": f"We recommend the {advice} option.",
    }
    deck = Presentation()
    for title, text in slides.items():
        heading, body = deck.slides.add_slide(deck.slide_layouts[1]).placeholders
        heading.text, body.text = title, text
    return saved(deck)
