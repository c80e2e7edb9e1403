from implementation.outside_runs import services
from tests import factories
from tests.engine.exchange.run_folders import probe_runs
from tests.implementation.factories import add_package, recorded_run, zipped
from tests.leaks.world import ADMINS, call
from workflow.lifecycle import Seen


def plant(world):
    readers = {"author", "engineer", *ADMINS}
    engineer, secret = world.people.engineer, world.marker("elsewhere", readers)
    task = world.rows.elsewhere = world.task(factories.accepted_task, engineer=engineer)
    factories.seat(task, world.people.solver, "solver")
    recorded_run(package := add_package(task), unchecked=[secret])
    runs = zipped(probe_runs(package.hash, task=task.slug) | {"notes.txt": secret})
    services.attach(
        task, by=engineer, seen=Seen.of(task), package=package.hash, archive=runs, reason=secret
    )


def routes(world):
    names = ["task", "kit", "runs", "api_task", "api_kit", "api_runs"]
    return {f"outside_runs:{name}": call(world.rows.elsewhere.pk) for name in names}
