import csv
import fcntl
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from tests import models
from tests.product import FAULTY_LITERT, NNLAP, ROOT, nnlap

QUICK = "runs = 8\nwarmup = 0\nno-check = true\n"


def suite(text, name="suite.toml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def results_in(folder="suite-results"):
    return {path: json.loads(path.read_text()) for path in Path(folder).glob("*/result.json")}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_models_by_backends_by_shapes(examples):
    models.scaling(shape=(-1, 2))
    text = f"""{QUICK}
backends = ["litert:xnnpack/builtin", "ort"]
[[group]]
models = "model.tflite"
shapes = [[1, 2], "3x2"]
[[group]]
models = ["{examples}/small.*x"]
seed = 5
"""
    assert "5 of 5 cells to do" in nnlap("suite", suite(text), "--dry-run").stdout
    assert not Path("suite-results").exists()
    printed = nnlap("suite", "suite.toml", "--csv", "all.csv")
    with Path("all.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["shapes"], row["backend"].split(",")[0], row["runs"]) for row in rows] == [
        ("1x2", "litert:xnnpack", "8"),
        ("1x2", "litert:builtin", "8"),
        ("3x2", "litert:xnnpack", "8"),
        ("3x2", "litert:builtin", "8"),
        ("1x8x8x3", "ort:cpu", "8"),
    ]
    assert sorted(d["results"][0]["seed"] for d in results_in().values()) == [0, 0, 0, 0, 5]
    assert "ort has no cells for tflite" in printed.stderr
    assert Path("suite-results/report.html").exists()


def test_a_folder_needs_no_file_and_one_failure_stops_nothing():
    for name in ("v1.0/a/model.tflite", "v1.0/b/model.tflite"):
        models.scaling(name=name)
    Path("v1.0/a/broken.onnx").write_text("not a model")
    np.save("x.npy", np.float32([[1, 2]]))
    outcome = nnlap("suite", "v1.0", "--", "--runs", 8, "--input", "@x.npy", status=2)
    statuses = {
        result["model"]["name"]: result["status"]
        for document in results_in("v1.0-results").values()
        for result in document["results"]
    }
    assert statuses == {"a/broken.onnx": "failed", "a/model.tflite": "ok", "b/model.tflite": "ok"}
    assert "Failed: a/broken.onnx" in outcome.stdout


def test_profiles_and_plans_keep_their_files(examples):
    text = f'models = "{examples}/small.onnx"\nbackends = "ort"\ntasks = ["profile", "plan"]\n'
    nnlap("suite", suite(text + "runs = 8\nbudget = 0.5\n"))
    kept = {"command.txt", "result.json", "output.txt", "engine.log", "trace.json", "graph.dot"}
    (profile,), (plan,) = (
        Path("suite-results").glob(f"*--{t}-????????") for t in ("profile", "plan")
    )
    assert {path.name for path in profile.iterdir()} == kept
    assert {path.name for path in plan.iterdir()} == kept | {"plan.json", "costs"}


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("rnus = 3", "suite.toml:2: 'rnus' is not a key"),
        ('json = "all.json"', "suite.toml:2: 'json' is not a key"),
        ("runs = 1.5", "suite.toml:2: --runs"),
        ("budget = 3", "suite.toml:2: none of the suite's tasks takes 'budget'"),
        ('backends = ["tensorrt"]', "suite.toml:2: there is no engine"),
        ('devices = ["usb"]', "suite.toml:2: "),
        ('shapes = ["1,x2"]', "suite.toml:2: "),
        ('tasks = ["race"]', "suite.toml:2: 'race'"),
        ('[[group]]\nmodels = ["absent.onnx"]', "suite.toml:3: there is no model at 'absent.onnx'"),
        ("[[group]]\n[[group]]", "listed twice"),
        ("runs = ", "suite.toml:2: "),
    ],
)
def test_a_mistake_is_reported_with_its_line_before_anything_runs(line, named):
    text = f'models = ["{models.scaling()}"]\n{line}\n'
    assert named in nnlap("suite", suite(text), status=2).stderr
    assert not Path("suite-results").exists()


def test_a_file_from_windows_reads_the_same():
    Path("suite.toml").write_text(f'\ufeffmodels = ["{models.scaling()}"]\r\nruns = "8"\r\n')
    assert "1 of 1 cell to do" in nnlap("suite", "suite.toml", "--dry-run").stdout


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_it_resumes_and_keeps_each_finished_cell(ending):
    for i in range(8):
        models.scaling(name=f"{i}.tflite")
    suite('models = "*.tflite"\ntime = 0.1\nwarmup = 0\nno-check = true\n')
    with subprocess.Popen([NNLAP, "suite", "suite.toml"], stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: len(list(Path().glob("suite-results/*/result.json"))) >= 2)
        first.send_signal(ending)
    finished = results_in()
    assert 2 <= len(finished) < 8
    assert "Not finished" in nnlap("report", "suite-results").stdout
    nnlap("suite", "suite.toml")
    assert len(results_in()) == 8
    assert results_in().items() >= finished.items()


def test_a_cell_is_measured_again_when_what_it_rests_on_changes():
    np.save("y.npy", np.float32([[2, 4]]))
    suite(f'{QUICK}models = "{models.scaling()}"\ninput = "1 2"\nexpect = "@y.npy"\n')
    nnlap("suite", "suite.toml")
    assert "0 of 1 cell to do" in nnlap("suite", "suite.toml", "--dry-run").stdout
    assert "1 of 1 cell to do" in nnlap("suite", "suite.toml", "--dry-run", "--fresh").stdout
    models.scaling(factor=3)
    nnlap("suite", "suite.toml", status=1)
    nnlap("suite", "suite.toml", status=1)
    np.save("y.npy", np.float32([[3, 6]]))
    nnlap("suite", "suite.toml")


def test_a_device_that_was_lost_is_taken_up_again():
    text = f'{QUICK}models = "{models.scaling()}"\ndevice-folder = "{Path("staged").absolute()}"\n'
    suite(text + 'devices = ["local", "cmd:./board"]\n')
    nnlap("suite", "suite.toml", status=3)
    Path("board").symlink_to(shutil.which("env"))
    assert "1 of 2 cells had been finished" in nnlap("suite", "suite.toml").stderr


def test_it_overwrites_no_other_files():
    for folder in "ab":
        suite(f'{QUICK}models = "../{models.scaling()}"\n', f"{folder}/suite.toml")
    nnlap("suite", "a/suite.toml")
    assert "holds the results of" in nnlap("suite", "b/suite.toml", status=2).stderr
    assert "other files" in nnlap("suite", "b/suite.toml", "-o", "a", status=2).stderr
    assert "might be lost" in nnlap("suite", "b/suite.toml", "--csv=b/suite.toml", status=2).stderr


def test_devices_work_side_by_side():
    """Each device's shell starts only once the other's has."""
    Path("meet").write_text(
        "#!/bin/sh\ntouch $1\nfor i in $(seq 300); do\n"
        "  [ -e one ] && [ -e two ] && NNLAP_LOCK=$PWD/$1 exec sh\n  sleep 0.1\ndone\n"
    )
    Path("meet").chmod(0o755)
    text = f'{QUICK}models = "{models.scaling()}"\ndevice-folder = "{Path("staged").absolute()}"\n'
    nnlap("suite", suite(text + 'devices = ["cmd:./meet one", "cmd:./meet two"]\n'))


def test_commands_take_turns_on_a_device():
    with Path(os.environ["NNLAP_LOCK"]).open("w") as lock:
        command = [NNLAP, "run", models.scaling(), "-b", FAULTY_LITERT, "--no-check"]
        hung = subprocess.Popen(command, env=os.environ | {"FAULT": "hang"})

        def is_held():
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            fcntl.flock(lock, fcntl.LOCK_UN)
            return False

        try:
            wait_for(is_held)
            nnlap("devices", "-d", "local")
            command = [NNLAP, "run", "model.tflite", "--runs=8", "--json=second.json"]
            second = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            assert "waiting for local" in second.stderr.readline()
            assert not Path("second.json").exists()
        finally:
            hung.kill()
            hung.wait()
    assert second.wait(60) == 0


def test_cells_go_through_a_real_slurm():
    for i in range(3):
        models.scaling(name=f"{i}.tflite")
    text = f'{QUICK}models = "*.tflite"\ndevice-folder = "{Path("staged").absolute()}"\n'
    suite(text + 'devices = "cmd:srun --unbuffered --quiet sh"\n')
    command = [ROOT / "tests/with_slurm.sh", NNLAP, "suite", "suite.toml", "--jobs", 2]
    nnlap("--net", *command, program="unshare")
    assert [d["results"][0]["status"] for d in results_in().values()] == ["ok"] * 3
    assert Path("slurm/jobs.log").read_text().count("JobId=") == 3
