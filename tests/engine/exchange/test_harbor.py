import io
import json
import subprocess
import tomllib
import uuid

import pytest

from benchmarks.planted.sample import Sample
from engine.archive import write_folder, write_zip
from engine.environments.containers import BASE_IMAGE, Engine
from engine.errors import Invalid
from engine.exchange.harbor import Labels, harbor_tasks
from engine.package import Package
from engine.runner import Variant, open_runner
from engine.sandbox import SandboxUnavailable, get_sandbox
from tests.engine.builder import kinds
from tests.engine.builder.running import write_package
from tests.engine.exchange.ale_runner import outside_python
from tests.engine.exchange.scoring import outputs_of, run_here

NAME = "samples__fees__base"
HOME = "/media/user/data/agenthle/samples/fees/base"
LABELS = Labels("Fees", subfield="6.1", canary="sample-canary", tiers=["near-term"])
BASE = [Variant("base", "Add up the fees.", {}, "linux")]
THROUGH_HARBOR = """
import json, sys
from harbor.models.task.task import Task
task = Task(sys.argv[1])
config = task.config.model_dump(mode="json")
print(json.dumps([Task.is_valid_dir(sys.argv[1]), task.instruction, config]))
"""


def built(root, kind="csv"):
    return write_package(root / "bundle", *kinds.example(kind))


def exported(root, package, variants=BASE):
    write_folder(harbor_tasks(package, variants, LABELS), root / "export")
    return root / "export" / NAME


def reward(task, output, scratch):
    """Run the test script with the system's Python, which has no Fivegate, and no network."""
    write_folder({f"output/{name}": file for name, file in output.items()}, scratch / "home")
    for folder in ("logs", "home"):
        (scratch / folder).mkdir(parents=True, exist_ok=True)
    system = ("/usr", "/bin", "/lib", "/lib64", "/etc")
    command = [
        *("bwrap", "--unshare-all", "--clearenv", "--dev", "/dev", "--tmpfs", "/tmp"),
        *(part for path in system for part in ("--ro-bind-try", path, path)),
        *("--ro-bind", task / "tests", "/tests", "--bind", scratch / "logs", "/logs/verifier"),
        *("--bind", scratch / "home", HOME, "/tests/test.sh"),
    ]
    subprocess.run(command, timeout=60, check=False)
    return {path.name: float(path.read_text()) for path in (scratch / "logs").iterdir()}


def test_the_test_script_writes_the_score_that_fivegate_gives(tmp_path):
    package = built(tmp_path)
    wrong = package.data("base") / "output_test_neg/fees.csv"
    wrong.write_text(kinds.FEES.replace("7.25", "8.25"))
    variants, here = run_here(package)
    task = exported(tmp_path, package, variants)

    rewards = [reward(task, files, tmp_path / name) for name, files in outputs_of(package).items()]

    assert rewards == [{"reward.txt": score} for score in here.values()]
    assert list(here.values()) == [1, 0.75, 0]


@pytest.mark.parametrize(
    ("judge", "named"), [("", "${LLM_JUDGE_MODEL}"), ("m:7b", "${LLM_JUDGE_MODEL:-m:7b}")]
)
def test_judged_work_goes_only_where_it_is_sent_and_to_the_same_model(tmp_path, judge, named):
    card = built(tmp_path).folder / "task_card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"fivegate": {"model_share": 0.5}}))
    package = Package(tmp_path / "bundle", "samples/fees")

    files = harbor_tasks(package, BASE, Labels("Fees", judge=judge))

    assert tomllib.loads(files[f"{NAME}/task.toml"].decode())["verifier"]["env"] == {
        "OPENAI_API_KEY": "${OPENAI_API_KEY}",
        "OPENAI_BASE_URL": "${OPENAI_BASE_URL}",
        "LLM_JUDGE_MODEL": named,
    }


def test_a_grader_that_cannot_grade_leaves_no_reward_not_even_the_solvers(tmp_path):
    package = built(tmp_path)
    (package.data("base") / "reference/fees.csv").unlink()
    write_folder({"reward.txt": b"1", "reward.json": b"1"}, tmp_path / "run/logs")

    output = outputs_of(package)["correct"]

    assert reward(exported(tmp_path, package), output, tmp_path / "run") == {}


def test_a_link_from_the_output_to_the_reference_earns_nothing(tmp_path):
    (tmp_path / "run/home/output").mkdir(parents=True)
    (tmp_path / "run/home/output/fees.csv").symlink_to("../reference/fees.csv")

    assert reward(exported(tmp_path, built(tmp_path)), {}, tmp_path / "run") == {"reward.txt": 0}


def test_the_same_package_gives_the_same_bytes_wherever_it_lies(tmp_path):
    archives = [io.BytesIO(), io.BytesIO()]

    for name, archive in zip("ab", archives, strict=True):
        write_zip(harbor_tasks(built(tmp_path / name), BASE, LABELS), archive)

    assert archives[0].getvalue() == archives[1].getvalue()


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({"requirements.txt": b"Pandas==2.2.3"}, "RUN pip install --no-cache-dir pandas==2.2.3\n"),
        ({"apt.txt": b"jq=1.6*"}, "--no-install-recommends 'jq=1.6*' &&"),
        (
            {"Containerfile": b"FROM fivegate-sandbox AS b\nFROM b\nRUN d"},
            "FROM b AS software\nRUN d\n",
        ),
        ({"Containerfile": b"FROM fivegate-sandbox as own"}, "FROM own AS started\n"),
    ],
)
def test_the_image_installs_what_the_task_declares(tmp_path, declared, expected):
    package = built(tmp_path)
    write_folder(declared, package.folder / "environment")

    assert expected in (exported(tmp_path, package) / "environment/Dockerfile").read_text()


@pytest.mark.parametrize(("kind", "network"), [("csv", "no-network"), ("question", "public")])
def test_only_a_grader_that_asks_a_model_gets_the_network(tmp_path, kind, network):
    task = exported(tmp_path, built(tmp_path, kind))
    config = tomllib.loads((task / "task.toml").read_text())

    assert config["agent"]["network_mode"] == "no-network"
    assert "network_mode" not in config["environment"]
    assert config["verifier"].get("network_mode") == network


def test_only_variants_with_data_are_exported_and_each_keeps_its_place(tmp_path):
    package, bare = built(tmp_path), Variant("bare", "", {}, "linux")

    files = harbor_tasks(package, [bare, *BASE], LABELS)

    assert {name.partition("/")[0] for name in files} == {NAME}
    assert json.loads(files[f"{NAME}/tests/harness/plan.json"])["variant_index"] == 1
    with pytest.raises(Invalid, match="has no data"):
        harbor_tasks(package, [bare], LABELS)


def test_a_task_that_makes_its_input_and_leans_on_ales_runner_is_exported(tmp_path):
    start = 'await session.run_command(f"mkdir -p {IN} && echo 7 > {IN}/seed.txt")'
    grader = "if False:\n    import pandas, yaml\nreturn [1.0]"
    imports = "from computer import Computer"
    sample = Sample("seed", "Copy it.", grader, lambda variant: {}, start=start, imports=imports)
    package = sample.write(tmp_path / "bundle")

    with open_runner(package, get_sandbox()) as runner:
        write_folder(harbor_tasks(package, runner.variants, LABELS, runner.makes_input), tmp_path)

    task = tmp_path / "sample__task__base"
    installs = (task / "environment/Dockerfile").read_text()
    assert (" pandas" in installs, " pyyaml==" in installs) == (True, True)
    assert reward(task, {}, tmp_path / "run") == {"reward.txt": 1}


def test_a_windows_task_is_refused(tmp_path):
    package = built(tmp_path)
    (package.folder / "task_card.json").write_text('{"vm": {"snapshot": "cpu-license"}}')

    with pytest.raises(Invalid, match="needs Windows and a licence"):
        harbor_tasks(package, BASE, LABELS)


@pytest.mark.slow
def test_every_field_comes_back_through_harbors_own_models(tmp_path):
    python = outside_python("FIVEGATE_TEST_HARBOR_PYTHON", "the harbor package")
    task = exported(tmp_path, built(tmp_path))
    offline = [
        "bwrap",
        "--unshare-net",
        "--dev-bind",
        "/",
        "/",
        "--setenv",
        "HARBOR_TELEMETRY",
        "0",
    ]

    answer = subprocess.check_output([*offline, python, "-c", THROUGH_HARBOR, task])

    is_valid, instruction, config = json.loads(answer)
    written = tomllib.loads((task / "task.toml").read_text())
    assert (is_valid, instruction) == (True, "Add up the fees.")
    assert {name: {key: config[name][key] for key in written[name]} for name in written} == written
    assert config["agent"]["network_mode"] == "no-network"
    assert config["task"]["name"] == "samples/fees-base"


TRIAL = f"""
set -e
as_solver() {{ setpriv --reuid solver --regid solver --clear-groups "$@"; }}
test ! -e /setup -a ! -e {HOME}/reference
as_solver sh -c '! touch {HOME}/input/x && ! mv {HOME}/input {HOME}/x' 2>/dev/null
cp -r /given/tests /tests
/tests/test.sh >&2 && cat /logs/verifier/reward.txt
cp -r /given/solution /solution && as_solver /solution/solve.sh
/tests/test.sh >&2 && cat /logs/verifier/reward.txt
"""


@pytest.mark.slow
def test_in_its_own_image_the_task_scores_nothing_until_it_is_solved(tmp_path):
    podman, tag = Engine("podman"), f"fivegate-test-{uuid.uuid4().hex}"
    try:
        podman.require(BASE_IMAGE)
    except SandboxUnavailable as error:
        pytest.skip(str(error))
    task = exported(tmp_path, built(tmp_path, "behaviour"))
    offline = ["--network", "none", *podman.limits()]
    base = ["--pull=never", "--build-arg", f"BASE_IMAGE=localhost/{BASE_IMAGE}"]

    try:
        # The middle stage gets a name only so that it can be removed afterwards.
        for stage in (["--target", "started", "--tag", f"{tag}-started"], ["--tag", tag]):
            build = podman.ask("build", *offline, *base, *stage, task / "environment")
            assert build.returncode == 0, build.stdout + build.stderr
        run = podman.ask(
            "run", "--rm", *offline, "-v", f"{task}:/given:ro", tag, "bash", "-c", TRIAL
        )
    finally:
        podman.ask("rmi", "--force", tag, f"{tag}-started")

    assert run.stdout.split() == ["0.0", "1.0"], run.stderr
