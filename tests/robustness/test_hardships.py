"""A machine that goes wrong: there is a clear error, no stray process and no damaged file."""

import json
import os
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support.product import AMPLY, BRIEFLY, FAULTY_LITERT, NNLAP, ROOT, nnlap, run
from tests.support.schemas import validated

pytestmark = pytest.mark.usefixtures("mark")

OLD = "what was there"
# It mounts the folder `full`, puts OLD in the file $1 there, runs the rest, and shows what is left.
ON_A_FULL_DISK = f"""
mount -t tmpfs -o size=64k tmpfs full
printf '{OLD}' > "full/$1"
cat /dev/zero > full/ballast 2> /dev/null
shift
"$@"
status=$?
cp -r full left
exit $status"""


def on_a_full_disk(name, *arguments, **options):
    Path("full").mkdir()
    script = ["--map-root-user", "--mount", "sh", "-c", ON_A_FULL_DISK, "sh", name]
    outcome = nnlap(*script, NNLAP, *arguments, program="unshare", **options)
    left = {path.name for path in Path("left").rglob("*") if path.is_file()}
    assert (left, Path("left", name).read_text()) == ({name, "ballast"}, OLD)
    return outcome


@pytest.mark.parametrize("victim", ["killed", "runner killed"])
@pytest.mark.parametrize(
    "moment",
    [
        {"FAULT_IN": "start"},
        {"FAULT_IN": "load"},
        {"FAULT_IN": "prepare"},
        *({"FAULT_FROM": str(runs)} for runs in (0, 2, 10)),
    ],
    ids=["engine", "load", "prepare", "first run", "warm-up", "timed"],
)
def test_a_kill_in_each_phase(examples, victim, moment):
    arguments = ["run", examples / "small.tflite", "-b", FAULTY_LITERT, "--warmup=4", "--runs=40"]
    outcome = nnlap(*arguments, "--json=result.json", env={"FAULT": victim} | moment, status=3)
    assert "error: " in outcome.stderr
    (result,) = json.loads(Path("result.json").read_text())["results"]
    assert result["status"] != "ok"
    assert [path.name for path in Path().iterdir()] == ["result.json"]


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ("--json", "a.json"),
        ("--html", "a.html"),
        ("--save-plan", "a.json"),
        ("--dot", "a.dot"),
        ("--trace", "a.json"),
        *(("--dump", f"a.{extension}") for extension in ("npy", "npz", "h5", "txt")),
    ],
)
def test_a_full_disk_keeps_the_old_file_and_the_screen(examples, option, name):
    model = examples / "small.onnx"
    outcome = on_a_full_disk(name, "run", model, *BRIEFLY, option, f"full/{name}", status=2)
    assert "median" in outcome.stdout
    assert name in outcome.stderr


def test_a_full_cache_does_not_cost_the_plan(examples):
    arguments = ["plan", examples / "small.onnx", "-b", "ort", "-b", "openvino", *AMPLY]
    outcome = on_a_full_disk("a", *arguments, "-o", "plan.json", env={"NNLAP_CACHE": "full"})
    assert "No space left" in outcome.stderr
    assert json.loads(Path("plan.json").read_text())["segments"]


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_a_closed_stdout_is_an_error_and_the_file_is_written(examples, redirection):
    command = [NNLAP, "run", examples / "small.onnx", *BRIEFLY, "--json=result.json", "--csv=a.csv"]
    outcome = nnlap("-c", f'"$@" {redirection}', "sh", *command, program="sh", status=2)
    assert "median_ms" in Path("a.csv").read_text()
    assert "error: cannot write" in outcome.stderr
    assert json.loads(Path("result.json").read_text())["results"][0]["status"] == "ok"


@pytest.mark.parametrize(
    "command",
    [["run", "-b", "iree", *BRIEFLY], ["plan", "-b", "ort", "-b", "openvino", "--budget=5"]],
)
def test_two_commands_share_a_cache(examples, command):
    def start(lock):
        arguments = [NNLAP, *command, examples / "small.onnx"]
        return subprocess.Popen(arguments, env=os.environ | {"NNLAP_LOCK": lock})

    with start("one") as first, start("another") as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert not list(Path("cache").rglob(".*"))
    costs = [validated("costs", file.read_text()) for file in Path("cache").glob("costs/*.json")]
    third = nnlap(*command, examples / "small.onnx", "--json", "-")
    if command[0] == "run":
        assert third.result["backend"]["compiler"]["cached"]
    else:
        # What the two disturbed in each other is not saved, so the third may find little to use.
        assert len(costs) <= 1
        assert "measured again" not in third.stderr


def test_no_home_folder_matters_only_for_the_cache(examples, monkeypatch):
    for name in ("HOME", "NNLAP_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for backend in ("litert", "openvino", "onert"):
        assert run(examples / "small.tflite", "-b", backend)["check"]["status"] == "pass"
    assert run(examples / "small.onnx")["check"]["status"] == "pass"
    assert "NNLAP_CACHE" in run(examples / "small.onnx", "-b", "iree", status=2)["hint"]


def test_another_user_can_measure_but_not_write_here(examples):
    """The checkout and this folder are mounted where others can reach them."""
    for name in ("small.onnx", "small.tflite"):
        shutil.copy(examples / name, name)
    Path().chmod(0o755)
    site = Path(sysconfig.get_path("purelib")).relative_to(ROOT)
    env = {"NNLAP_ENGINE_PATH": f"/mnt/{site}", "NNLAP_LOCK": "/srv/lock", "HOME": "/nonexistent"}
    script = f"""mount --bind '{ROOT}' /mnt && mount --bind . /srv && cd /srv && touch lock &&
        exec setpriv --reuid=65534 --regid=65534 --clear-groups /mnt/build/bin/nnlap "$@" """

    def as_nobody(*arguments, **options):
        command = ["--mount", "sh", "-c", script, "sh", *arguments]
        return nnlap(*command, program="unshare", env=env, **options)

    race = as_nobody("compare", "small.tflite", "-blitert", "-bopenvino", "--runs=12", "--json=-")
    assert [result["check"]["status"] for result in race.document["results"]] == ["pass"] * 2
    assert "(outside" in as_nobody("profile", "small.onnx", *BRIEFLY).stdout
    assert "Permission denied" in as_nobody("run", "small.onnx", "--json=a.json", status=2).stderr


def test_many_commands_stage_one_runner_at_once(examples, phone):
    """As the jobs of a cluster do, in a home folder that they share."""
    device = f"cmd:env HOME={shlex.quote(str(phone.home))} sh"
    command = [NNLAP, "run", examples / "small.tflite", *BRIEFLY, "--no-check", "-d", device]
    processes = [subprocess.Popen(command) for _ in range(8)]
    assert [process.wait() for process in processes] == [0] * 8
