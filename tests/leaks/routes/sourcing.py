from sourcing import commissions
from tests import factories
from tests.factories import ACCOUNTING
from tests.leaks.world import ADMINS, call


def plant(world):
    people = world.people
    world.rows.commissioned = commissions.commission(
        by=people.admin,
        expert=people.author,
        subfield=people.author.subfields.first(),
        title=world.marker("commission", {"author", *ADMINS}),
        brief=world.marker("brief", {"author", *ADMINS}),
    )
    # A twin of the world's task, on which nobody else has a seat.
    title = f"Ledger {world.marker('twin', {'author', *ADMINS})}"
    description = world.rows.task.revision.description
    factories.submitted_task(people.author, title=title, description=description)
    factories.run_jobs("sourcing.find_duplicates")


def routes(world):
    plain = ["wanted", "coverage", "recruiting", "commissions", "commission", "taxonomy", "onet"]
    plain += ["add_cluster", "add_subfield", "download_model", "api_wanted", "api_coverage"]
    plain += ["api_recruiting", "api_commissions", "api_clusters", "api_subfields", "api_onet"]
    names = {
        (): [*plain, "api_tagger"],
        (6,): ["edit_cluster", "api_cluster"],
        (ACCOUNTING,): ["edit_subfield", "retire", "restore", "api_subfield", "api_retirement"],
        (world.rows.task.pk,): ["suggestions", "duplicates", "api_suggestions"],
    }
    return {f"sourcing:{name}": call(*args) for args in names for name in names[args]}
