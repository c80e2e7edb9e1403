import json
from dataclasses import replace

import pytest

from engine import limits
from engine.audit import audit
from engine.audit import run as audit_run
from engine.audit.sight import Sight
from engine.limits import Limits
from engine.runner import LoadFailed, open_runner
from engine.sandbox import get_sandbox
from tests.engine.runner.packages import COMPARE, make_package

MB = 2**20
LIMITS_FILE = "tasks/sample/task/environment/limits.json"


@pytest.fixture(scope="module")
def sandbox():
    return get_sandbox()


def limited(folder, stated, evaluate=COMPARE, files=None):
    files = {LIMITS_FILE: json.dumps(stated), **(files or {})}
    return make_package(folder, evaluate={"base": evaluate}, files=files)


@pytest.mark.parametrize(
    ("size", "stated", "ceiling", "expected"),
    [
        (255 * MB, {}, {}, Limits()),
        (2_200_000_000, {}, {}, Limits(1080, 10_240, 128, 6144, 2560)),
        (2_200_000_000, {"disk_mb": 9}, {"memory_mb": 99}, Limits(1080, 99, 128, 9, 2560)),
        (0, {"seconds": 9000}, {"seconds": 7200}, Limits(seconds=7200)),
    ],
)
def test_limits_suit_the_data_unless_stated_and_stay_under_the_ceiling(
    size, stated, ceiling, expected
):
    assert limits.decide(stated, data_bytes=size, card={}, ceiling=ceiling) == expected


@pytest.mark.parametrize(
    ("stated", "hook", "script"),
    [
        ({"seconds": 1}, "await asyncio.sleep(600)", None),
        ({"memory_mb": 100}, "b'x' * 400_000_000", None),
        ({"disk_mb": 1}, "open('/tmp/a', 'wb').write(bytes(2**21))", None),
        ({"disk_mb": 1}, "await session.write_bytes('/tmp/a', bytes(2**21))", None),
        ({"output_mb": 1}, COMPARE, "truncate -s 2M output/a"),
    ],
)
def test_a_run_that_hits_a_limit_says_how_to_raise_it(sandbox, tmp_path, stated, hook, script):
    [(name, value)] = stated.items()

    with open_runner(limited(tmp_path, stated, hook), sandbox) as runner:
        grade = runner.grade("base", script=script)

    assert grade.score is None
    assert f"limit of {value} " in grade.error
    assert grade.error.endswith(f'"{name}" in the package\'s environment/limits.json.')


def test_at_the_ceiling_it_points_to_the_admin(sandbox, tmp_path):
    package = replace(limited(tmp_path, {"output_mb": 9}), ceiling={"output_mb": 1})

    with open_runner(package, sandbox) as runner:
        assert runner.grade("base", output={"a": bytes(2 * MB)}).error == (
            "The output takes 2 MB, over the output limit of 1 MB. The output limit is at this "
            "site's ceiling, which an admin can raise under Admin → Sandboxes."
        )


def test_a_solution_script_that_is_refused_memory_says_so(sandbox, tmp_path):
    script = {"tasks/sample/task/solutions/correct.sh": "python3 -S -c 'b\"x\" * 900_000_000'"}

    report = audit(limited(tmp_path, {"memory_mb": 100}, files=script), sandbox, depth="basic")

    assert "met the memory limit of 100 MB. An engineer can raise" in report.blocking[0].message


@pytest.mark.parametrize("text", ['{"memory": 1}', '{"seconds": 0}', '{"seconds": "9"}', "[]", "{"])
def test_unreadable_limits_are_refused_by_name(sandbox, tmp_path, text):
    package = make_package(tmp_path, evaluate={"base": COMPARE}, files={LIMITS_FILE: text})

    with (
        pytest.raises(LoadFailed, match=r"^environment/limits\.json"),
        open_runner(package, sandbox),
    ):
        pass


@pytest.mark.parametrize("is_copy", [False, True])
def test_large_data_is_mounted_so_it_takes_none_of_the_runs_disk(sandbox, tmp_path, is_copy):
    files = {LIMITS_FILE: '{"disk_mb": 1}', "data/sample/task/base/input/large": bytes(9 * MB)}
    package = make_package(tmp_path, evaluate={"base": COMPARE, "other": COMPARE}, files=files)
    source = package.data("base") / "input/large"
    before = source.stat()
    script = "ls input /mnt > output/seen; software/tool > output/answer.txt"

    with open_runner(replace(package, is_copy=is_copy), sandbox) as runner:
        grades = [runner.grade(name, script=script) for name in ("base", "other", "base")]
        links = source.stat().st_nlink

    assert [grade.score for grade in grades] == [1, 1, 1]
    assert [b"large" in grade.output["seen"] for grade in grades] == [True, False, True]
    assert grades[1].output["seen"] == b"/mnt:\nsolution.sh\n\ninput:\nquestion.txt\n"
    assert links == 1 + is_copy
    assert is_copy or (source.stat().st_mode, source.stat().st_uid) == (
        before.st_mode,
        before.st_uid,
    )


def test_only_the_start_of_large_text_is_searched_and_only_if_the_prompt_names_it(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(audit_run, "LARGE_SOURCE", 2000)
    monkeypatch.setattr(audit_run, "SOURCE_READ", 1000)
    (text := tmp_path / "text").write_text("a,b\n" * 2000)
    files = {"input/named.csv": text, "input/extra.csv": text}

    search = audit_run._search(Sight("Read named.csv.", files, [], ""))

    assert [len(place.text) for place in search.places] == [1000, 8000]
