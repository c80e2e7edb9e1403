from django.core.files.base import ContentFile

from core.jobs import enqueue
from implementation import packages
from tests.implementation.factories import add_package
from tests.leaks.world import INSIDERS, call
from tests.trials.factories import trial
from trials import agents, result_imports, trajectories
from trials.agents import Agent


def plant(world):
    task, secret, admin = world.rows.task, world.marker("trial", INSIDERS), world.people.admin
    if not packages.current(task):
        add_package(task)
    feedback = [{"check": secret, "score": 0, "message": secret}]
    row = trial(
        task, secret, by=admin, steps=[secret], output={"a": secret.encode()}, feedback=feedback
    )
    row.job = enqueue("trials.attempt")
    row.job.lines.create(text=secret)
    row.save()
    trajectories.mark(row, by=world.people.qc, step=1, kind="approach", note=secret)
    world.rows.trial = row
    renamed = {"agent": Agent(secret), "into": Agent(secret, "small")}
    world.rows.merge = agents.merge(by=admin, reason=secret, **renamed)
    world.rows.scores = result_imports.upload(
        by=admin, file=ContentFile(b"x", name=f"{secret}.csv")
    )


def routes(world):
    task, row = world.rows.task.pk, world.rows.trial.pk
    by_name = {
        "task regrade regrade_log task_tiers api_trials api_regrades api_regrade_log": call(task),
        "trial log stop unmark api_trial api_log api_stop api_mark": call(task, row),
        "correct withdraw restore api_correct api_withdraw api_restore": call(task, row),
        "agents api_merges": call(),
        "unmerge api_unmerge": call(world.rows.merge.pk),
        "withdraw_upload api_answers api_confirm api_withdraw_upload": call(world.rows.scores.pk),
        "file api_file": call(task, row, "output/a"),
        "uploads tiers api_report api_uploads api_tiers api_suggestions": call(),
        "upload upload_log api_upload api_again api_upload_log": call(world.rows.scores.pk),
    }
    return {f"trials:{n}": calls for names, calls in by_name.items() for n in names.split()}
