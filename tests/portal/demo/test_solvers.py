from experts.models import User
from portal.demo import seed, solvers
from trials.models import Grading
from workflow.models import Task


def test_the_sample_solvers_earn_their_scores_in_the_sandbox(transactional_db, monkeypatch):
    joists = next(data for data in seed.read_samples() if "joist" in data["draft"]["title"].lower())
    monkeypatch.setattr(seed, "read_samples", lambda: [joists])
    seed.begin()

    solvers.run(Task.objects.all(), by=User.objects.filter(is_admin=True).first())

    assert list(Grading.objects.values_list("trial__harness", "trial__model", "score")) == [
        ("Scripted sample solver", "careful (no model)", 1),
        ("Scripted sample solver", "keeps one decimal (no model)", 0),
        ("Scripted sample solver", "drops the last row or field (no model)", 0.75),
    ]
