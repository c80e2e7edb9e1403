import io

import pytest
from openpyxl import Workbook

from engine.errors import Invalid
from taxonomy.onet import OccupationEntry, read_release


def test_a_release_zip_is_read_with_its_quotation_marks_intact(release_zip):
    release = read_release(release_zip())

    assert release.version == "99.1"
    assert release.occupations[1] == OccupationEntry(
        "35-1011.00",
        "Chefs and Head Cooks",
        "Run a kitchen.",
        tasks=['"Plate" dishes on 12" china.', "Write menus and recipes."],
        technologies=["ChefTec"],
    )


def test_the_excel_edition_and_the_later_table_names_are_read(release_zip):
    book, data = Workbook(), io.BytesIO()
    book.active.append(["O*NET-SOC Code", "Title", "Workplace Example"])
    book.active.append(["35-1011.00", "Chefs and Head Cooks", "CostGuard"])
    book.save(data)

    path = release_zip({"Technology Skills.txt": None, "Software Skills.xlsx": data.getvalue()})

    assert [o.technologies for o in read_release(path).occupations] == [[], ["CostGuard"]]


def test_the_published_release_is_read_whole(shared_data):
    release = read_release(shared_data / "onet")

    assert (release.version, len(release.occupations)) == ("30.1", 1016)
    assert sum(len(o.tasks) for o in release.occupations) == 18796
    assert sum(len(o.technologies) for o in release.occupations) == 32773
    assert sum(len(o.reported_titles) for o in release.occupations) == 7955


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (None, "There is no Task Statements.txt"),
        (["O*NET-SOC Code\tDuty", "13-2011.00\tCount."], "has no 'Task' column"),
        (["O*NET-SOC Code\tTask"], "has no rows"),
        (["O*NET-SOC Code\tTask", "13-2011\tCount."], "row 2: '13-2011' is not an O"),
        (["O*NET-SOC Code\tTask", "99-9999.00\tCount."], "row 2: 99-9999.00 is not in Occupation"),
        (["O*NET-SOC Code\tTask", "13-2011.00\tCount.", "13-2011.00"], "row 3: 'Task' is empty"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(release_zip, rows, message):
    with pytest.raises(Invalid, match=message):
        read_release(release_zip({"Task Statements.txt": rows}))


def test_a_download_that_was_cut_short_is_refused(release_zip):
    with pytest.raises(Invalid, match="not a zip file, or it is cut short"):
        read_release(io.BytesIO(release_zip().read_bytes()[:-40]))


def test_a_folder_with_a_tables_name_is_no_table(release_zip):
    path = release_zip({"Technology Skills.txt": None, "Technology Skills.txt/": b""})

    with pytest.raises(Invalid, match=r"There is no Technology Skills\.txt"):
        read_release(io.BytesIO(path.read_bytes()))
