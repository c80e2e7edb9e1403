from implementation import packages
from implementation.environments import services
from tests.factories import seat
from tests.implementation.factories import packaged_task
from tests.leaks.world import INSIDERS, call


def plant(world):
    engineer = world.people.engineer
    task = world.task(packaged_task, engineer=engineer)
    for kind in ("reviewer", "chair", "qc", "solver"):
        seat(task, getattr(world.people, kind), kind)
    secret = world.marker("software", INSIDERS)
    base = packages.current(task).hash
    build = services.declare(task, by=engineer, base=base, pip=f"{secret}==1")
    build.job.lines.create(text=secret)
    services.cancel_build(build, by=engineer)
    world.rows.build = build


def routes(world):
    build = world.rows.build
    by_name = {
        "task start_build api_environment api_builds": call(build.task_id),
        "limits api_limits": call(build.task_id),
        "build build_log cancel_build api_build api_build_log api_cancel_build": call(
            build.task_id, build.pk
        ),
        "policy api_policy": call(),
    }
    return {f"environments:{n}": calls for names, calls in by_name.items() for n in names.split()}
