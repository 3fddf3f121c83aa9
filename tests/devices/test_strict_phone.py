"""The commands on the strict phone, through the real adb, with the makers' arm64 engines."""

import json
import re
from pathlib import Path

import pytest

from tests.support import pte
from tests.support.arm64.big_core import Waking
from tests.support.arm64.phone import LIARS, WORK_FOLDER
from tests.support.devices import BIG, adb_shell, write_script
from tests.support.models import scaling
from tests.support.product import BRIEFLY, ROOT, known_answer, nnlap, run, warning_codes
from tests.support.schemas import validated

pytestmark = [
    pytest.mark.xdist_group("arm64"),
    pytest.mark.usefixtures("with_arm64_kit", "strict_phone"),
]

ADB = ["-d", "adb"]


@pytest.mark.parametrize(
    ("model", "other"), [("small.tflite", "litert:builtin"), ("small.onnx", "ort,threads=2")]
)
def test_a_model_gives_the_right_outputs_whole_and_cut(examples, model, other):
    version = run(examples / model)["backend"]["version"]
    whole = run(examples / model, *ADB, *known_answer(examples))
    assert (whole["device"]["architecture"], whole["device"]["android"]) == ("aarch64", "14")
    assert whole["backend"]["version"] == version
    placing = ["--place", f"1-2={other}", "--executor", "parallel"]
    cut = run(examples / model, *ADB, *known_answer(examples), *placing)
    for result in (whole, cut):
        assert (result["expect"]["status"], result["check"]["status"]) == ("pass", "pass")
        assert "linux_build" in warning_codes(result)


@pytest.mark.parametrize("name", ["features_apart", "features_portable"])
def test_executorch_gives_the_right_outputs(name):
    result = run(pte.program(name), *ADB, "-b", "executorch,threads=2", *pte.known_answer())
    assert (result["device"]["architecture"], result["backend"]["threads"]) == ("aarch64", 2)
    assert result["expect"]["status"] == "pass"


def test_what_an_engine_prints_arrives():
    run(scaling(), *ADB, "--no-check", "--log", "engine.log")
    assert "XNNPACK" in Path("engine.log").read_text()


def test_compare_races_the_clusters(examples):
    arguments = [examples / "small.tflite", *ADB, "-b", "litert,cpus=big/little", *BRIEFLY]
    results = nnlap("compare", *arguments, "--json", "-").document["results"]
    assert sorted(result["label"].endswith(f"cpus={BIG}") for result in results) == [False, True]
    assert all(result["latency_ms"]["n"] >= 12 for result in results)
    assert {result["check"]["status"] for result in results} == {"pass"}


@pytest.mark.parametrize(
    ("model", "operator"), [("small.tflite", "CONV_2D"), ("small.onnx", "Conv")]
)
def test_a_profile_and_its_trace_come_back(examples, model, operator):
    arguments = [examples / model, *ADB, *BRIEFLY, "--trace", "trace.json", "--json", "-"]
    assert operator in {row["type"] for row in nnlap("profile", *arguments).result["operators"]}
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert {event["cat"] for event in events if event["ph"] == "X"} == {"phase", "run", "operator"}


def test_a_plan_over_both_clusters_is_found_and_runs(examples):
    model = examples / "small.tflite"
    options = ["-b", "litert,cpus=big/little", "--budget", 5, "-o", "plan.json", "--json", "-"]
    results = nnlap("plan", model, *ADB, *options).document["results"]
    assert any(f"cpus={BIG}" in result["label"] for result in results)
    result = run(model, *ADB, "--plan", "plan.json", *known_answer(examples))
    assert result["expect"]["status"] == "pass"
    assert "other_device" not in warning_codes(result)


def test_exec_runs_a_program_and_brings_its_file_back():
    write_script(Path("tool.sh"), 'uname -m; echo "$1" >result; cat data')
    Path("data").write_text("pushed\n")
    options = ["--push", "data", "--pull", "result"]
    outcome = nnlap("exec", *ADB, *options, "--", "./tool.sh", "it's $x")
    assert (outcome.stdout, outcome.stderr) == ("aarch64\npushed\n", "")
    assert Path("result").read_text() == "it's $x\n"


def test_the_doctor_finds_it_well_and_misses_only_what_it_hides(strict_phone):
    strict_phone.big_core.pause(Waking.AFTER_A_REFUSAL)
    nnlap("doctor", *ADB, "--timeout", 200, "--json", "report.json")
    report = validated("doctor", Path("report.json").read_text())
    statuses = {check["name"]: check["status"] for check in report["checks"]}
    needed = ["staging", "worker's log", "worker's outputs", f"pinning to {BIG}", "thermal service"]
    needed += ["litert:xnnpack", "ort:cpu", "openvino:cpu", "executorch:cpu"]
    assert {statuses[name] for name in needed} == {"pass"}
    assert (statuses["thermal zones"], statuses["litert:gpu"]) == ("absent", "absent")
    ignored = {sensor["name"] for sensor in report["sensors"] if "ignored" in sensor}
    assert ignored == {name for _, name, _ in LIARS}
    assert strict_phone.big_core.refusals > 0


def test_ones_scheduler_experiment_runs_in_the_phones_own_shell(adb, arm64_kit, examples):
    files = [arm64_kit, examples / "small.tflite", ROOT / "examples/scheduler_experiment.sh"]
    adb.adb("push", *files, WORK_FOLDER)
    printed = adb_shell(
        f"cd {WORK_FOLDER} && PATH=$PWD/linux-arm64/bin:$PATH NNLAP_BUDGET=1 "
        "./scheduler_experiment.sh small.tflite cpu xnnpack && cat after_lower_subg-0.dot"
    ).stdout
    sizes = [int(size) for size in re.findall(r"exec_time.json has (\d+) bytes", printed)]
    assert len(sizes) == 3
    assert min(sizes) > 0  # How much a second's budget measures depends on the machine.
    assert len(re.findall(r"^(Linear|Parallel) .*: \d+\.\d+ ms$", printed, re.M)) == 6
    assert re.search(r"the scheduled run is \d+\.\d+ times as fast", printed)
    assert re.search(r'label="segment \d+[^"]*?\\nlitert:', printed)
