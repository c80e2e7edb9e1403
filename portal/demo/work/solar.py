"""A live workbook: the case for solar panels on a roof."""

from openpyxl import Workbook

from portal.demo.work import saved, table

YEARS = 15
ASSUMPTIONS = {
    "Installed cost": 186_500,
    "First-year output": 214_300,
    "Degradation": 0.006,
    "Electricity price": 0.172,
    "Price growth": 0.025,
    "Annual upkeep": 3_150,
    "Discount rate": 0.07,
}


def files() -> dict[str, bytes]:
    return {
        "input/assumptions.csv": table("assumption value", ASSUMPTIONS.items()),
        "reference/solar.xlsx": _model(),
        "right/Laid out lower on another sheet/solar.xlsx": _model(sheet="Appraisal", top=4),
        "wrong/Forgets the upkeep/solar.xlsx": _model(upkeep=False),
    }


def _model(sheet: str = "Model", top: int = 0, upkeep: bool = True) -> bytes:
    book = Workbook()
    page = book.worksheets[0]
    page.title = sheet
    for row in [*[[]] * top, *ASSUMPTIONS.items(), []]:
        page.append(list(row))
    cost, output, fading, price, growth, yearly, rate = (f"$B${top + n}" for n in range(1, 8))
    page.append(["Year", "Output", "Price", "Saving", "Present value"])
    first = top + 10
    for year, at in enumerate(range(first, first + YEARS), start=1):
        made, paid = f"={output}*(1-{fading})^(A{at}-1)", f"={price}*(1+{growth})^(A{at}-1)"
        saving = f"=B{at}*C{at}" + f"-{yearly}" * upkeep
        page.append([year, made, paid, saving, f"=D{at}/(1+{rate})^A{at}"])
    last = first + YEARS - 1
    page.append([])
    page.append(["Lifetime savings", f"=SUM(D{first}:D{last})"])
    page.append(["Net present value", f"=SUM(E{first}:E{last})-{cost}"])
    return saved(book)
