import pytest
from django.urls import reverse

from core.errors import Refused
from core.llm.models import Charge
from tests.core.llm.server import fails
from tests.factories import REFERENCE, fresh, person, run_jobs, seat
from tests.implementation.factories import engineer_of, packaged_task
from tests.trials.factories import in_turn, reply
from trials import built_in_agent, queries
from trials.models import Trial

pytestmark = pytest.mark.django_db(transaction=True)

WRITE = reply(("write_file", {"path": "output/totals.csv", "content": REFERENCE.decode()}))


def start(task, **caps):
    return built_in_agent.start(task, by=engineer_of(task), variant=task.variants.get(), **caps)


def test_the_button_gives_a_graded_trial_and_each_send_is_recorded_and_charged(chat, web):
    task, chat.behave = packaged_task(), in_turn(WRITE, reply(text="The totals are saved."))
    client = web(engineer_of(task))
    caps = {"variant": task.variants.get().pk, "steps": 5, "minutes": 5, "dollars": "1"}

    url = client.post(reverse("trials:task", args=[task.pk]), caps).url
    run_jobs("trials.attempt")

    trial = Trial.objects.get()
    assert (trial.model, trial.grading.score, list(trial.output)) == (
        "sample-model",
        1,
        ["totals.csv"],
    )
    assert trial.cost_usd == float(Charge.objects.total()) == 0.009
    assert task.exposures.filter(kind="model").count() == 2
    assert "The totals are saved." in client.get(url).text


def test_an_outage_keeps_the_steps_so_far_and_is_no_score(chat):
    task, chat.behave = packaged_task(), in_turn(WRITE, fails(503))

    trial = start(task)
    run_jobs("trials.attempt")

    trial = fresh(trial)
    assert trial.grading.error == "The model server failed (error 503). Try again later."
    assert (list(queries.files_of(trial)), queries.scores_by_variant()) == (["trajectory.json"], {})


def test_a_second_try_waits_until_the_first_is_stopped_and_a_blind_solver_gets_none(chat, api):
    first = start(task := packaged_task())
    seat(task, solver := person("qc"), "solver")
    url, body = reverse("trials:api_trials", args=[task.pk]), {"variant": first.variant_id}
    engineer = api(engineer_of(task))

    assert engineer.post(url, body).status_code == 409
    assert engineer.post(reverse("trials:api_stop", args=[task.pk, first.pk])).status_code == 204
    assert api(solver).post(url, body).status_code == 403
    assert engineer.post(url, body).status_code == 202


def test_with_no_model_it_says_so():
    with pytest.raises(Refused, match="No model is set up"):
        start(packaged_task())
