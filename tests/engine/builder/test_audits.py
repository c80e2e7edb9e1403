import pytest

from engine.audit import audit
from engine.sandbox import get_sandbox
from tests.engine.builder.kinds import KINDS, example, searching_judge, spec, task
from tests.engine.builder.running import write_package

FIRST_OF_ITS_KIND = {checks[0]["kind"]: name for name, (_, checks) in reversed(KINDS.items())}


def marks(name):
    in_ci = name in FIRST_OF_ITS_KIND.values()
    return [pytest.mark.slow] if in_ci else [pytest.mark.slow, pytest.mark.extra]


@pytest.mark.parametrize("name", [pytest.param(name, marks=marks(name)) for name in KINDS])
def test_every_kind_of_built_grader_passes_its_own_audit(name, tmp_path):
    package = write_package(tmp_path, *example(name))

    report = audit(package, get_sandbox(), relay=searching_judge)

    assert [finding.message for finding in report.findings] + report.unchecked == []
    assert report.verdict == "pass"


def test_partial_credit_that_the_commonest_label_earns_is_blocked(tmp_path):
    rows = "".join(f"K{n},{'worn' if n % 15 == 3 else 'sound'}\n" for n in range(30))
    parts = "part\n" + "".join(f"K{n}\n" for n in range(30))
    columns = [{"name": "part", "key": True}, {"name": "state"}]
    labels = task({"states.csv": f"part,state\n{rows}"}, {"parts.csv": parts.encode()})
    by_row = spec({"kind": "table", "file": "states.csv", "columns": columns})

    [found] = audit(write_package(tmp_path, labels, by_row), get_sandbox()).blocking

    assert (found.cause, found.score) == ("no_skill", pytest.approx(28 / 30))
