"""What to write in each of the five parts, with a sample of weak and of strong."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Guide:
    question: str
    weak: str
    why_weak: str
    strong: str
    rows: int = 5


GUIDES = {
    "description": Guide(
        "What was the job, and what must someone know to do it? Write for a capable colleague "
        "who cannot ask you anything.",
        weak="Check the invoices and find the mistakes.",
        why_weak="It leaves out which rules apply and what counts as a mistake.",
        strong="A client disputes a law firm's bills for March. Recompute each line at the agreed "
        "rate for its grade. Travel is billed at half rate, and time is rounded up to six "
        "minutes. Where two people bill the same meeting, only the senior one may be charged.",
        rows=10,
    ),
    "inputs": Guide(
        "Which files did you start from? Name each, and say what it holds. You add the files "
        "themselves in the next step.",
        weak="The usual billing exports.",
        why_weak="A stranger cannot tell which file is which, or what its units are.",
        strong="time.csv has one row for each time entry, in minutes. rates.xlsx gives the hourly "
        "rate for each grade, in euros. terms.pdf is the engagement letter, which overrides both.",
    ),
    "software": Guide(
        "What do people in your field use for this? Give versions if they matter.",
        weak="Any suitable tool.",
        why_weak="An engineer has to install it, so it needs a name.",
        strong="LibreOffice Calc 7 or Microsoft Excel. No add-ins or macros are needed.",
        rows=2,
    ),
    "deliverable": Guide(
        "What exactly is handed in? Give file names, formats, columns and units. Your own "
        "finished work becomes the hidden reference.",
        weak="A report of the findings.",
        why_weak="Correct work could take a hundred shapes, and no grader can read them all.",
        strong="fees.csv, with one row for each invoice and the columns invoice, billed, allowed "
        "and difference, in euros to two decimals.",
    ),
    "evaluation": Guide(
        "How would you tell right from wrong? Say what is compared and how close is close "
        "enough. Do not give the answers here.",
        weak="The figures should be accurate and look professional.",
        why_weak="Two judges would mark the same work differently.",
        strong="Every invoice appears once, and no others. Each allowed amount is within 0.01 of "
        "the reference. The order of the rows does not matter.",
    ),
}
