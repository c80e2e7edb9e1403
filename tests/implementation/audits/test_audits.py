import pytest
from django.urls import reverse

from core import blobs
from core.errors import Forbidden, Refused, Stale
from engine.audit.report import Finding, Report, Score, Tolerance
from engine.prompts.reading import Term
from implementation import gate, packages, runs
from implementation.audits import chart, comparison, services
from tests.factories import fresh, person, run_jobs
from tests.implementation.factories import add_package, engineer_of, packaged_task, recorded_run
from workflow.models import Exposure

pytestmark = pytest.mark.django_db


def finding(code="wrong_answer_passes", **fields):
    return Finding(
        **{"code": code, "blocking": True, "message": "It passes.", "key": code} | fields
    )


@pytest.fixture
def task():
    return packaged_task()


def audited(task, *findings, **report):
    run = recorded_run(packages.current(task), findings=list(findings), **report)
    run.files = blobs.store_all(Report(task="", findings=list(findings)).files())
    run.save()
    return run


def test_a_waiver_lifts_one_finding_for_this_package_alone(task):
    lenient, leak = finding(), finding("answer_leak")
    run = audited(task, lenient, leak)

    waiver = services.waive(run, lenient.id, by=engineer_of(task), reason="Any note will do.")

    assert (waiver.kind, waiver.reason) == ("waiver", "Any note will do.")
    assert gate.blockers(run.package) == ["Fix or waive: The solver can see the answer."]
    changed = add_package(task, {f"tasks/{task.slug}/notes.txt": b"new"})
    audited(task, lenient)
    assert gate.blockers(changed) == ["Fix or waive: A wrong answer gets full marks."]
    with pytest.raises(Stale, match="earlier package"):
        services.waive(run, leak.id, by=engineer_of(task), reason="Too late.")


@pytest.mark.parametrize(
    ("found", "refusal"),
    [
        (finding("reference_fails"), "cannot be waived"),
        (finding("load_failed"), "cannot be waived"),
        (finding(blocking=False), "blocks nothing"),
    ],
)
def test_some_findings_cannot_be_waived(task, found, refusal):
    with pytest.raises(Refused, match=refusal):
        services.waive(audited(task, found), found.id, by=engineer_of(task), reason="Please.")


def test_only_the_engineer_waives_and_only_once_and_with_a_reason(task, api):
    run = audited(task, found := finding())
    url = reverse("audits:api_waive", args=[task.pk, run.pk, found.id])
    attempts = [
        (person("admin"), "Fine."),
        *((engineer_of(task), r) for r in (" ", "Fine.", "Fine.")),
    ]

    statuses = [api(user).post(url, {"reason": reason}).status_code for user, reason in attempts]

    assert statuses == [403, 400, 201, 409]
    listed = api(engineer_of(task)).get(reverse("audits:api_findings", args=[task.pk, run.pk]))
    assert [row["waived_because"] for row in listed.json()["results"]] == ["Fine."]


def test_a_lucky_second_run_does_not_clear_a_flaky_grader(task):
    flaky = audited(task, found := finding("flaky"))
    audited(task)

    assert gate.blockers(flaky.package) == [
        "Fix or waive, in an earlier run of this package: The same output gets different scores."
    ]
    services.waive(flaky, found.id, by=engineer_of(task), reason="The disk was full.")
    assert gate.blockers(flaky.package) == []


def test_a_real_finding_comes_with_its_file_and_diff_and_each_read_is_recorded(task, web):
    add_package(task, lenient=True)
    run = runs.start(task, by=engineer_of(task))
    run_jobs("implementation.run")
    (found,) = [f for f in fresh(run).report.signs if f.key == "free_points:base:placeholders"]
    client, before = web(engineer_of(task)), Exposure.objects.count()

    file, diff = (
        b"".join(client.get(reverse("audits:download", args=[task.pk, run.pk, path])))
        for path in (found.file_path, found.diff_path)
    )

    assert file.startswith(b"TODO")
    assert diff.startswith(b"--- correct/totals.csv\n+++ probe/totals.csv\n")
    assert Exposure.objects.count() == before + 2


def test_a_cancelled_run_has_no_verdict_and_can_be_run_again(task):
    engineer = engineer_of(task)
    run = runs.start(task, by=engineer, depth="basic")
    with pytest.raises(Refused, match="already being run"):
        runs.repeat(run, by=engineer)
    with pytest.raises(Forbidden):
        runs.cancel(run, by=task.authors.get())

    runs.cancel(run, by=engineer)
    again = runs.repeat(run, by=engineer)
    run_jobs("implementation.run")

    assert (fresh(run).status, fresh(run).verdict) == ("Cancelled", "")
    assert (fresh(again).verdict, again.depth, again.package) == ("pass", "basic", run.package)
    with pytest.raises(Refused, match="already ended"):
        runs.cancel(again, by=engineer)


def test_two_runs_are_compared_by_findings_scores_and_files(task, api):
    def score(probe, value):
        return Score(variant="base", probe=probe, status="scored", score=value)

    old = audited(
        task,
        finding(variant="base"),
        finding("flaky"),
        scores=[score("correct", 1), score("empty", 1)],
    )
    add_package(task, {(added := f"tasks/{task.slug}/notes.txt"): b"new"})
    new = audited(
        task, finding("flaky"), finding("timeout"), scores=[score("correct", 1), score("empty", 0)]
    )

    url = reverse("audits:api_compare", args=[task.pk, old.pk, new.pk])
    changes = api(engineer_of(task)).get(url).json()

    codes = [[f["code"] for f in changes[part]] for part in ("fixed", "remaining", "found")]
    assert codes == [["wrong_answer_passes"], ["flaky"], ["timeout"]]
    assert changes["scores"] == [{"name": "base: empty", "old": "1.0", "new": "0.0"}]
    assert [(file["name"], file["old"]) for file in changes["files"]] == [(added, None)]


def test_a_findings_words_are_escaped(task, web):
    run = audited(task, finding(message="`total` <b>passes</b>"))

    page = web(task.authors.get()).get(run.get_absolute_url())

    assert "<code>total</code> &lt;b&gt;passes&lt;/b&gt;" in page.text


def test_the_chart_draws_both_bars_to_one_scale_and_no_limit_to_the_edge():
    row = chart.draw(
        Tolerance(
            variant="", file="", field="", value=9, below=None, above=2, stated=1, agrees=False
        )
    )

    assert (row.stated, row.measured) == (chart.Bar(56, 88), chart.Bar(0, 188))


CORRECT = Score(variant="base", probe="correct", status="scored", score=1)
PROBED = Score(variant="base", probe="Dropping a row", status="scored", score=0)


@pytest.mark.parametrize(
    ("later", "is_gone"),
    [
        ({"scores": [CORRECT]}, True),
        ({"scores": [CORRECT, PROBED], "unchecked": ["The budget ran out."]}, True),
        ({"scores": [CORRECT], "unchecked": ["The budget ran out."]}, False),
        ({"scores": [CORRECT], "depth": "basic"}, False),
        ({"findings": [finding("load_failed")]}, False),
        ({"scores": [PROBED], "findings": [finding("reference_fails", variant="base")]}, False),
        ({"scores": [CORRECT.model_copy(update={"variant": "other"})]}, False),
    ],
)
def test_a_finding_is_gone_only_if_the_later_run_looked_for_it(task, later, is_gone):
    old = audited(task, found := finding(variant="base", probe="Dropping a row"))

    changes = comparison.compare(old, recorded_run(old.package, **later))

    assert (changes.fixed, changes.not_rechecked) == (([found], []) if is_gone else ([], [found]))


def test_an_old_packages_run_is_not_repeated(task, web):
    old, engineer = audited(task), engineer_of(task)
    add_package(task, {f"tasks/{task.slug}/notes.txt": b"new"})

    with pytest.raises(Stale, match="earlier package"):
        runs.repeat(old, by=engineer)
    page = web(engineer).get(old.get_absolute_url()).text
    assert "Run again" not in page
    assert "Dry-run the current package" in page


def test_each_unchecked_item_blocks_until_it_is_settled_as_a_caveat(task, api):
    package = audited(
        task, unchecked=["A question is open.", "A file was probed as bytes."]
    ).package
    client, url = (
        api(engineer_of(task)),
        f"/api/v1/tasks/{task.pk}/packages/{package.hash}/unchecked/",
    )
    first, second = (f"{url}{item['id']}/" for item in client.get(url).json()["results"])

    assert api(task.authors.get()).post(first, {"reason": "Mine."}).status_code == 403
    assert client.post(first, {"reason": " "}).status_code == 400
    assert client.post(first, {"reason": "I asked the expert."}).status_code == 201
    assert client.post(first, {"reason": "Twice."}).status_code == 409
    assert gate.blockers(package) == ["A file was probed as bytes."]
    client.post(second, {"reason": "I changed it by hand."})

    assert gate.blockers(package) == []
    assert list(package.all_caveats().values_list("kind", "text", "reason")) == [
        ("unchecked", "A question is open.", "I asked the expert."),
        ("unchecked", "A file was probed as bytes.", "I changed it by hand."),
    ]
    changed = add_package(task, {f"tasks/{task.slug}/notes.txt": b"new"})
    audited(task, unchecked=["A question is open."])
    assert gate.blockers(changed) == ["A question is open."]


def test_a_stored_pass_that_left_out_a_variant_does_not_count(task):
    run = audited(task, variants=["other"])

    assert gate.blockers(run.package) == ["Fix: load() does not give the variant “base”."]


def test_a_correction_makes_a_package_that_is_audited_again_and_a_caveat_for_qc(task, api):
    seen = audited(task, fields={"totals.csv": ["item", "total"]}).package
    client = api(engineer_of(task))
    url = reverse("audits:api_corrections", args=[task.pk, seen.hash])
    said = {"file": "totals.csv", "kind": "tolerance", "percent": 2, "reason": "“To 2 in 100.”"}

    refusals = [
        api(task.authors.get()).post(url, said).status_code,
        client.post(url, said | {"field": "sum"}).status_code,
        client.post(url, said | {"kind": "ungraded"}).status_code,
        client.post(url, {key: said[key] for key in said.keys() - {"percent"}}).status_code,
    ]
    made = client.post(url, said | {"field": "total"})

    assert (refusals, made.status_code) == ([403, 400, 400, 400], 201)
    corrected = packages.current(task)
    assert corrected.runs.get().pk == made.json()["id"]
    assert [(c.kind, c.text, c.reason) for c in corrected.all_caveats()] == [
        ("correction", "`total` in totals.csv: Numbers may be off by ±2%.", "“To 2 in 100.”")
    ]
    assert client.post(url, said).status_code == 409
    client.delete(reverse("audits:api_take_back", args=[task.pk, corrected.hash, 1]))
    assert packages.corrections(packages.current(task)) == []
    assert not packages.current(task).all_caveats()


@pytest.mark.parametrize("is_built", [True, False])
def test_a_run_says_that_it_read_no_tolerance_only_if_it_has_none(task, web, is_built):
    from_checks = Term(kind="tolerance", file="totals.csv", absolute=1, source="spec")
    run = audited(task, fields={"totals.csv": ["total"]}, reading=[from_checks] * is_built)

    page = web(engineer_of(task)).get(run.get_absolute_url()).text

    assert ("from the checks that" in page, "read no tolerance" in page) == (is_built, not is_built)
