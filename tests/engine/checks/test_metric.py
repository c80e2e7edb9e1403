import numpy as np
import pytest

from engine.errors import Invalid
from engine.grading.metrics import METRICS, Pairs
from tests.engine.builder.jobs import Job
from tests.engine.formats.samples import written

TRUTH = [1, 1, 1, 0, 0, 0, 0, 0, 0, 0]


def table(values, column="fraud"):
    return f"id,{column}\n" + "".join(f"C{n},{value}\n" for n, value in enumerate(values))


@pytest.mark.parametrize(
    ("metric", "truth", "guess", "value"),
    [
        ("precision", [1, 1, 1, 0, 0], [1, 0, 0, 1, 0], 1 / 2),
        ("recall", [1, 1, 1, 0, 0], [1, 0, 0, 1, 0], 1 / 3),
        ("f1", [1, 1, 1, 0, 0], [1, 0, 0, 1, 0], 2 / 5),
        ("dice", [1, 1, 1, 0, 0], [1, 0, 0, 1, 0], 2 / 5),
        ("iou", [1, 1, 1, 0, 0], [1, 0, 0, 1, 0], 1 / 4),
        ("accuracy", [1, 1, 1, 0, 0], [1, 0, 0, 1, 0], 2 / 5),
        ("balanced_accuracy", [1, 1, 1, 0, 0], [1, 0, 0, 1, 0], (1 / 3 + 1 / 2) / 2),
        ("auc", [1, 1, 0, 0], [0.9, 0.4, 0.4, 0.1], 3.5 / 4),
        ("rmse", [1, 2], [4, 6], 12.5**0.5),
        ("mae", [1, 2], [4, 6], 3.5),
        ("mape", [10, 20], [11, 15], 0.175),
        ("correlation", [1, 2, 3], [1, 3, 2], 0.5),
        ("correlation", [1, 2, 3], [5, 5, 5], 0),
        ("rank_correlation", [1, 2, 3], [1, 10, 1000], 1),
        ("r2", [1, 2, 3], [1, 2, 4], 0.5),
        ("psnr", [0, 10], [1, 11], 20),
        ("ndcg", [0, 3], [2, 1], 1 / np.log2(3)),
    ],
)
def test_each_metric_gives_the_value_worked_out_by_hand(metric, truth, guess, value):
    pairs = Pairs(np.array(truth, float), np.array(guess, float), 1, groups=np.zeros(len(truth)))

    assert METRICS[metric].measure(pairs) == pytest.approx(value)


def test_the_metric_and_threshold_come_from_the_prompt_and_no_skill_is_shown():
    job = Job(
        "Send flags.csv with id and fraud. F1 must be 0.8 or better.", {"flags.csv": table(TRUTH)}
    )
    one_off, constant = table([*TRUTH[:-1], 1]), table([0] * 10)

    assert job.questions == []
    assert job.scores(one_off, constant, table(TRUTH[:-1]), table(TRUTH) + "C0,0\n") == [1, 0, 0, 0]
    assert list(job.spec.checks[0].notes(job.variant))[1:] == [
        "With no skill, “0” for every row: F1 is 0 (at least 0.8).",
        "With no skill, “1” for every row: F1 is 0.4615 (at least 0.8).",
    ]


@pytest.mark.parametrize(
    ("settings", "reference", "said"),
    [
        ({"accuracy": 0.7}, table(TRUTH), "“0” for every row"),
        ({"rmse": 0.5}, table(TRUTH), "the mean for every row"),
        ({"recall": 0.9}, "id\nC0\nC1\n", "everything in the input listed"),
    ],
)
def test_a_threshold_that_no_skill_meets_is_refused(settings, reference, said):
    check = {
        "kind": "metric",
        "file": "a.csv",
        "keys": ["id"],
        "column": "fraud" * ("," in reference),
    }
    check["thresholds"] = [{"metric": name, "value": value} for name, value in settings.items()]
    job = Job("Find.", {"a.csv": reference}, {"cases.csv": table(TRUTH, "size")}, [check])

    with pytest.raises(Invalid, match=f"can be met with no skill. With {said}"):
        job.build()


def test_a_list_is_held_to_both_precision_and_recall():
    prompt = (
        "List each id in found.csv. I need recall of at least 60% and precision of at least 75%."
    )
    job = Job(prompt, {"found.csv": "id\nC0\nC1\nC2\n"}, {"cases.csv": table(TRUTH, "size")})

    job.build()
    assert job.scores("id\nC2\nC0\n", "id\nC0\n", "id\nC0\nC1\nC2\nC3\nC4\n") == [1, 0, 0]


def test_a_ranking_is_measured_against_grades_in_another_file():
    ranking = "query,doc,rank\nq,a,1\nq,b,2\nq,c,3\nq,d,4\n"
    grades = "query,doc,relevance\nq,a,3\nq,b,1\nq,c,0\nq,d,0\n"
    prompt = "Rank into run.csv: query, doc, rank. nDCG@3 must reach 0.95."
    job = Job(prompt, {"run.csv": ranking, "grades.csv": grades})

    assert job.questions == []
    assert job.scores(ranking.replace("c,3", "c,5"), ranking.replace("a,1", "a,9")) == [1, 0]


def test_a_mask_is_measured_by_overlap():
    def mask(width):
        return written(lambda out: np.save(out, np.arange(100).reshape(10, 10) < width))

    job = Job("Save mask.npy. Dice must be at least 0.9.", {"mask.npy": mask(20)})

    assert job.scores(mask(22), mask(30), mask(100)) == [1, 0, 0]


def test_a_reconstruction_is_measured_by_its_structure():
    truth = np.add.outer(np.arange(16.0), np.arange(16.0) ** 2 % 7)
    noise = np.random.default_rng(0).normal(size=truth.shape)
    right, wrong, same = (
        written(lambda out, n=n: np.save(out, truth + n * noise)) for n in (0.1, 3, 0)
    )
    job = Job("Save scan.npy, with SSIM of at least 0.9.", {"scan.npy": same})

    assert (job.questions, job.scores(right, wrong)) == ([], [1, 0])


def test_without_the_truth_it_asks_for_it():
    job = Job("Send p.csv. AUC must be at least 0.8.", {"p.csv": table([0.1, 0.7, 0.4])})

    assert (job.spec.checks, "Where is the truth" in job.questions[0]) == ([], True)
