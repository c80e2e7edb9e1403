from core import blobs
from engine.audit.report import Finding, Report
from engine.prompts.reading import Term
from implementation import gate, packages
from implementation.models import Caveat
from tests.implementation.factories import add_package, recorded_run
from tests.leaks.world import INSIDERS, call


def plant(world):
    task, secret = world.rows.task, world.marker("probe", INSIDERS)
    package = packages.current(task) or add_package(task)
    finding = Finding(
        code="flaky",
        blocking=True,
        message=secret,
        key=secret,
        file="a.txt",
        diff=secret,
        content=secret.encode(),
    )
    run = recorded_run(
        package,
        findings=[finding],
        unchecked=[secret],
        reading=[Term(kind="ungraded", file=secret, sentence=secret)],
        fields={secret: [secret]},
    )
    run.files = blobs.store_all(Report(task="", findings=[finding]).files())
    run.save()
    package.caveats.create(kind=Caveat.Kind.WAIVER, key=secret, text=secret, reason=secret)
    world.rows.audited, world.rows.finding = run, finding


def routes(world):
    task, run, finding = world.rows.task.pk, world.rows.audited.pk, world.rows.finding
    package = world.rows.audited.package
    [item] = gate.unchecked(package, world.rows.audited.report)
    by_name = {
        "api_waivers": call(task),
        "cancel repeat api_cancel api_repeat api_files api_findings api_reading": call(task, run),
        "compare": call(task, run, queries=[{"with": run}]),
        "api_compare": call(task, run, run),
        "file download api_file": call(task, run, finding.file_path),
        "api_unchecked correct api_corrections": call(task, package.hash),
        "take_back api_take_back": call(task, package.hash, 1),
        "settle api_settle": call(task, package.hash, item.id),
        "waive api_waive": call(task, run, finding.id),
    }
    return {f"audits:{n}": calls for names, calls in by_name.items() for n in names.split()}
