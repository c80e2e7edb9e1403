from dataclasses import asdict

from core import blobs
from core.errors import Invalid
from core.jobs import Lease, handler
from engine.builder import parse_spec
from engine.hashing import hash_json
from engine.shapes.decoding import storable
from implementation import packages, runs
from implementation.builder import build_inputs, builds, proposed_checks
from implementation.builder.models import Build, Tryout
from implementation.environments.provision import sandbox_for_package
from implementation.models import Package
from workflow.lifecycle import lock
from workflow.models import Task
from workflow.outlet.model_clients import relay_for

handler("builder.propose", "Propose checks")(proposed_checks.perform)


@handler("builder.follow_draft", "Update a draft's grader")
def follow_draft(job: Lease, task_id: int) -> None:
    """Audit again when files or checks change. Text is saved too often, so it waits for a visit."""
    with job.commit():
        task = lock(Task(pk=task_id))
        if task.is_editable and task.draft.grader_spec:
            source, last = build_inputs.source_of(task, task.draft), task.grader_builds.last()
            if not last or any(last.source[part] != source[part] for part in ("spec", "variants")):
                builds.start(task, task.draft)


@handler("builder.follow_revision", "Update a revision's grader")
def follow_revision(job: Lease, task_id: int) -> None:
    """So that the audit is ready when a reviewer looks."""
    with job.commit():
        task = lock(Task(pk=task_id))
        if task.revision:
            builds.start(task, task.revision)


@handler("builder.build", "Build a package")
def build(job: Lease, build_id: int) -> None:
    build = Build.objects.get(pk=build_id)
    manifest, _ = build_inputs.store_package(build.source, job.pulse())
    with job.commit():
        task = lock(build.task)
        if not (build.package and build.package.hash == hash_json(manifest)):
            slug, source = build.source["task"]["task_id"], Package.Source.BUILT
            build.package = packages.create(
                task, manifest, revision=None, slug=slug, source=source, by=None
            )
            build.save(update_fields=["package"])
            if build.package.evidence().exclude(verdict="").exists():
                return  # the engineer has already audited this very content
        runs.queue(build.package, by=None)


@handler("builder.try_file", "Try a file on a grader", queue="sandbox")
def try_file(job: Lease, tryout_id: int) -> None:
    from engine.runner import LoadFailed, open_runner
    from engine.sandbox import SandboxUnavailable

    tryout = Tryout.objects.select_related("build__task", "build__package").get(pk=tryout_id)
    source, built = tryout.build.source, tryout.build.package
    manifest = built.manifest if built else build_inputs.store_package(source, job.pulse())[0]
    slug = source["task"]["task_id"]
    data = f"data/{slug}/{tryout.variant}"
    # Inputs can be huge, and a check reads only those that it names.
    inputs = [name for check in parse_spec(source["spec"]).checks for name in check.inputs]
    needed = ("tasks/", f"{data}/reference/", *(f"{data}/input/{name}" for name in inputs))
    part = Package(slug=slug, manifest={p: h for p, h in manifest.items() if p.startswith(needed)})
    output = build_inputs.files_in(manifest, f"{data}/output_test_pos") | tryout.output
    relay = relay_for(tryout.build.task, tryout.made_by)
    sandbox = sandbox_for_package(part, job)
    with packages.on_disk(part) as package:
        files = blobs.materialise(output, package.root / "tried")
        try:
            with open_runner(package, sandbox, relay=relay, pulse=job.check) as runner:
                grade = runner.grade(tryout.variant, output=files)
        except (LoadFailed, SandboxUnavailable) as error:
            raise Invalid(str(error)) from None
    if grade.score is None:
        raise Invalid(grade.error)
    tryout.score = grade.score
    # JSON in PostgreSQL holds no NUL, and feedback quotes the file.
    tryout.feedback = [
        asdict(each) | {"message": storable(each.message)} for each in grade.feedback
    ]
    with job.commit():
        tryout.save(update_fields=["score", "feedback"])
