import pytest

from engine.errors import Invalid
from tests.engine.builder import kinds
from tests.engine.builder.jobs import Job
from tests.engine.builder.kinds import ROUTES, ROUTES_CHECK, STOPS

JOBS = "job,minutes,needs,skill\nJ1,60,,weld\nJ2,30,J1,paint\nJ3,45,,weld\n"
SCHEDULE = "job,machine,start,end\nJ1,M1,08:00,09:00\nJ2,M2,09:00,09:30\nJ3,M1,09:00,09:45\n"
SPAN = {"start": "start", "end": "end"}


def routes(**changes):
    return Job("Plan.", {"routes.csv": ROUTES}, {"stops.csv": STOPS}, [ROUTES_CHECK | changes])


def schedule(inputs=None, **rules):
    check = {"kind": "rules", "file": "plan.csv", "columns": ["job", "machine", "start", "end"]}
    check |= {"lookups": [{"column": "job", "file": "jobs.csv"}]}
    return Job(
        "Plan.", {"plan.csv": SCHEDULE}, {"jobs.csv": JOBS} | (inputs or {}), [check | rules]
    )


def test_a_shorter_plan_and_another_way_of_writing_it_are_right():
    shorter = "van,sequence,stop\n1,1,A\n1,2,B\n2,1,C\n2,2,D\n"
    untidy = "Thursday\n\nStop;Van;Sequence;Crates\nd;7;2;0\nc;7;1;0\nb;3;1;0\na;3;2;0\n"

    assert routes().scores(ROUTES, shorter, untidy) == [1, 1, 1]


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (ROUTES.replace("2,1,B", "1,3,B"), "an 1 (from row 2) has 13"),
        (ROUTES.replace("2,2,D\n", ""), "o row has D"),
        (ROUTES + "3,1,A\n", "ows 2, 6 have A"),
        (ROUTES + "3,1,Depot\n", "ow 6 has Depot"),
        (ROUTES.replace("2,2,D", ",2,D"), "Row 5: van is empty"),
        ("van,sequence,stop\n1,1,A\n2,1,B\n3,1,C\n4,1,D\n", "but must be at most"),
        # The solver's own column cannot stand in for the input's.
        ("van,sequence,stop,crates\n1,1,A,0\n1,2,B,0\n1,3,C,0\n1,4,D,0\n", "has 18"),
    ],
)
def test_a_broken_rule_scores_nothing_and_the_feedback_names_the_row(answer, said):
    score, message = routes(objective=ROUTES_CHECK["objective"] | {"gap": 0}).grade(answer)

    assert (score, said in message) == (0, True), message


def test_on_a_scale_a_better_plan_is_full_and_an_infeasible_one_is_nothing():
    job = routes(scale={"baseline": 40})
    shorter = "van,sequence,stop\n1,1,A\n1,2,B\n2,1,C\n2,2,D\n"
    longer = "van,sequence,stop\n1,1,A\n2,1,B\n3,1,C\n4,1,D\n"

    full, part, none = job.scores(shorter, longer, shorter.replace("2,", "1,"))

    assert (full, 0 < part < 1, none) == (1, True, 0)


@pytest.mark.parametrize(
    ("rules", "wrong"),
    [
        ({"apart": [{"group": "machine", **SPAN}]}, ("J3,M1,09:00,09:45", "J3,M1,08:30,09:15")),
        ({"order": [{"by": "job", "after": "needs", **SPAN}]}, ("09:00,09:30", "08:30,09:00")),
        ({"order": [{"group": "machine", "by": "job", **SPAN}]}, ("09:00,09:45", "07:00,07:45")),
        ({"conditions": [{"left": "end - start", "right": "minutes"}]}, ("09:45", "09:40")),
        (
            {"conditions": [{"left": "end", "relation": "at_most", "right": "10:00"}]},
            ("09:45", "10:45"),
        ),
        (
            {"conditions": [{"left": "end", "relation": "at_most", "right": "10:00"}]},
            ("09:45", "soon"),
        ),
        ({"values": [{"column": "machine", "allowed": "M1, M2"}]}, ("M2", "M3")),
        ({"values": [{"column": "machine, skill", "file": "can.csv"}]}, ("J2,M2", "J2,M1")),
        ({"limits": [{"group": "machine", "measure": "count", "limit": "2"}]}, ("M2", "M1")),
        (
            {"limits": [{"measure": "distinct", "amount": "machine", "limit": "2"}]},
            ("J3,M1", "J3,M3"),
        ),
        ({"objective": {"measure": "largest", "amount": "end"}}, ("09:45", "09:50")),
        (
            {
                "queries": [
                    {"rule": "No M9", "sql": "SELECT rowid FROM output WHERE machine = 'm9'"}
                ]
            },
            ("M2", "M9"),
        ),
    ],
)
def test_each_template_passes_what_keeps_it_and_fails_what_breaks_it(rules, wrong):
    job = schedule({"can.csv": "machine,skill\nM1,weld\nM2,paint\n"}, **rules)

    assert job.scores(SCHEDULE, SCHEDULE.replace(*wrong)) == [1, 0]


def test_a_group_with_no_rows_falls_short_of_its_need():
    lookups = [{"column": "machine", "file": "needs.csv"}]
    limit = {"group": "machine", "measure": "count", "relation": "at_least", "limit": "need"}
    job = schedule({"needs.csv": "machine,need\nM1,1\nM2,1\n"}, lookups=lookups, limits=[limit])

    assert job.scores(SCHEDULE, SCHEDULE.replace("M2", "M1")) == [1, 0]


def test_a_limit_can_count_through_a_file_with_several_rows_for_each():
    crews = {"crews.csv": "job,person\nJ1,P\nJ1,Q\nJ2,R\nJ3,Q\n"}
    limit = {"group": "person, start", "measure": "count", "limit": "1"}
    job = schedule(crews, limits=[limit | {"through": "crews.csv", "on": "job"}])

    assert job.scores(SCHEDULE, SCHEDULE.replace("J3,M1,09:00", "J3,M1,08:00")) == [1, 0]


def test_a_quotation_must_be_in_the_input_and_a_total_may_come_from_another_output():
    check = {
        "kind": "rules",
        "file": "risks.json",
        "columns": ["area", "quote", "cost"],
        "lookups": [{"column": "area", "file": "output/totals.csv"}],
        "quotations": [{"column": "quote", "source": "lease.txt"}],
        "limits": [{"group": "area", "amount": "cost", "relation": "equal", "limit": "total"}],
    }
    risks = '[{"area": "roof", "quote": "The tenant’s duty", "cost": 5}]'
    reference = {"risks.json": risks, "totals.csv": "area,total\nroof,5\n"}
    job = Job("List.", reference, {"lease.txt": "It is the\ntenant's duty to mend."}, [check])

    answers = [risks, risks.replace("duty", "right"), {"totals.csv": "area,total\nroof,6\n"}]
    assert job.scores(*answers) == [1, 0, 0]


def test_the_fields_of_a_tree_can_be_held_to_each_other():
    conditions = [
        {"left": "steps", "right": "[run.count]"},
        {"left": 'like("adapt%", method)', "right": "1"},
    ]
    check = {"kind": "rules", "file": "a.json", "columns": ["steps", "run.count", "method"]}
    answer = '{"steps": ["a", "b"], "run": {"count": 2}, "method": "ADAPT-VQE"}'
    job = Job("Run.", {"a.json": answer}, checks=[check | {"conditions": conditions}])

    assert job.scores(answer, answer.replace("2", "3"), answer.replace("ADAPT", "UCC")) == [1, 0, 0]


def test_a_soft_rule_loses_only_its_share():
    job = schedule(values=[{"column": "machine", "allowed": "M1, M2", "soft": True}])

    assert job.scores(SCHEDULE.replace("M2", "M3")) == [0.5]


@pytest.mark.parametrize("text", ["1); DROP TABLE output; --", "load_extension('x')", "(end + 1"])
def test_a_formula_is_no_way_into_sql(text):
    with pytest.raises(Invalid, match="formula"):
        schedule(conditions=[{"left": "end", "right": text}])


def test_a_rule_that_names_no_column_or_that_the_reference_breaks_refuses_the_build():
    with pytest.raises(Invalid, match="no such column: weight"):
        schedule(limits=[{"amount": "weight", "limit": "9"}]).build()
    with pytest.raises(Invalid, match="reference itself fails"):
        schedule(limits=[{"amount": "minutes", "limit": "9"}]).build()


def test_rules_are_drafted_from_the_prompt_and_the_expert_is_asked():
    prompt = (
        "Plan the deliveries in stops.csv. A van holds at most 10 crates, and the distance must be "
        "no more than 37 km from the depot and back. Any plan will do. Send routes.csv with van, "
        "sequence and stop."
    )
    job = Job(prompt, {"routes.csv": ROUTES}, {"stops.csv": STOPS})
    far = "van,sequence,stop\n1,1,A\n2,1,B\n3,1,C\n4,1,D\n"

    assert job.questions[0].startswith("Could another answer than your routes.csv be right too?")
    assert job.scores(ROUTES, ROUTES.replace("2,1,B", "1,3,B"), far) == [1, 0, 0]
    assert [c["kind"] for c in job.spec.answered(1, 2)["checks"]] == ["table"]
    assert kinds.parse_spec(job.spec.answered(1, 1)).questions == []
