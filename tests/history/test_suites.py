import csv
import fcntl
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import onnx
import pytest

from tests.support import models
from tests.support.product import FAULTY_LITERT, NNLAP, ROOT, nnlap

QUICK = "runs = 8\nwarmup = 0\nno-check = true\n"


def suite(text, name="suite.toml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def results_in(folder="suite-results"):
    return {path: json.loads(path.read_text()) for path in Path(folder).glob("*/result.json")}


def cells_to_do(*flags, **options):
    printed = nnlap("suite", "suite.toml", "--dry-run", *flags, **options).stdout
    return int(printed.splitlines()[-1].split()[0])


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
    nnlap("suite", suite(text + "runs = 8\nbudget = 5\n"))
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
        ('dims = ["batch=many"]', "suite.toml:2: --dim"),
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
    assert (cells_to_do(), cells_to_do("--fresh")) == (8 - len(finished), 8)
    nnlap("suite", "suite.toml")
    assert len(results_in()) == 8
    assert results_in().items() >= finished.items()


def test_a_cell_is_measured_again_when_what_it_rests_on_changes():
    np.save("y.npy", np.float32([[2, 4]]))
    suite(f'{QUICK}models = "{models.scaling()}"\ninput = "1 2"\nexpect = "@y.npy"\n')
    nnlap("suite", "suite.toml")
    assert cells_to_do("--resume") == 0
    models.scaling(factor=3)
    nnlap("suite", "suite.toml", "--resume", status=1)
    assert "had been finished" in nnlap("suite", "suite.toml", "--resume", status=1).stderr
    np.save("y.npy", np.float32([[3, 6]]))
    nnlap("suite", "suite.toml", "--resume")


def change_in_place(path, old, new):
    """Its size and time stay as they were, as after `cp -p`."""
    before = Path(path).stat()
    contents = Path(path).read_bytes()
    assert old in contents
    Path(path).write_bytes(contents.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "source", ["package/metadata/tc/expected.h5", "package/metadata/config.cfg", "x.bin", "weights"]
)
def test_every_file_behind_a_cell_counts(source):
    value = np.float32([1.5, 2.5])
    models.package(minor=2, config=b"# \xc0?")
    for name, tensor in (("input", value / 3), ("expected", value)):
        with h5py.File(f"package/metadata/tc/{name}.h5", "w") as file:
            file["value/0"] = [tensor]
    value.tofile("x.bin")
    Path("inputs.txt").write_text("2xf32=@x.bin\n")
    model = models.onnx_model("(float[2] x) => (float[2] y) { y = Add(x, w) }", w=value)
    onnx.save(
        onnx.load(model), model, save_as_external_data=True, location="weights", size_threshold=0
    )
    groups = '[[group]]\nmodels = "package"\n[[group]]\nmodels = "*.onnx"\ninput = "@inputs.txt"\n'
    nnlap("suite", suite(QUICK + groups))
    Path(source).touch()
    assert cells_to_do("--resume") == 0
    change_in_place(source, b"\xc0?", b"\xe0?")
    assert cells_to_do("--resume") == 1


def test_the_cpus_the_environment_and_the_engines_count(monkeypatch):
    record = Path("site/iree_base_runtime-1.0.dist-info")
    record.mkdir(parents=True)
    (record / "METADATA").touch()
    monkeypatch.setenv(
        "NNLAP_ENGINE_PATH", f"{Path('site').absolute()}:{ROOT}/build/lib/nnlap/engines"
    )
    nnlap("suite", suite(f'{QUICK}models = "{models.scaling()}"\n'))
    assert cells_to_do("--resume") == 0
    assert cells_to_do("--resume", env={"OMP_NUM_THREADS": "7"}) == 1
    first, *others = os.sched_getaffinity(0)
    if others:
        assert cells_to_do("--resume", preexec_fn=lambda: os.sched_setaffinity(0, {first})) == 1
    record.rename("site/iree_base_runtime-1.1.dist-info")
    assert cells_to_do("--resume") == 1


def test_a_finished_suite_is_measured_afresh_and_its_results_are_kept():
    Path("broken.onnx").write_text("not a model")
    suite(f'{QUICK}models = ["{models.scaling()}", "broken.onnx"]\n')
    nights = []
    for _ in range(3):
        nnlap("suite", "suite.toml", status=2)
        nights.append({path.parent.name: result for path, result in results_in().items()})
        Path("suite-results/notes.txt").write_text("mine")
    assert nights[0] != nights[1] != nights[2]
    for number in (1, 2):
        kept = Path(f"suite-results/earlier/{number}")
        assert {path.parent.name: r for path, r in results_in(kept).items()} == nights[number - 1]
        assert (kept / "report.html").exists()
        assert "model.tflite" in nnlap("report", kept).stdout
    nnlap("report", "suite-results", "--csv", "all.csv")
    assert len(Path("all.csv").read_text().splitlines()) == 3
    assert (cells_to_do(), cells_to_do("--resume")) == (2, 1)


def test_a_folder_whose_index_does_not_say_if_it_finished_opens():
    Path("out/face-0123abcd").mkdir(parents=True)
    stored = shutil.copy(ROOT / "tests/format_1/result.json", "out/face-0123abcd")
    index = {"nnlap_suite": 1, "suite": "/elsewhere/suite.toml", "cells": ["face-0123abcd"]}
    Path("out/suite.json").write_text(json.dumps(index))
    before = Path(stored).read_text()
    nnlap("report", "out", "-o", "out/report.html")
    nnlap("suite", suite(f'{QUICK}models = "{models.scaling()}"\n'), "-o", "out")
    assert Path("out/earlier/1/face-0123abcd/result.json").read_text() == before


def test_wrong_outputs_fail_the_suite():
    suite(f'runs = 8\nmodels = "{models.scaling()}"\nbackends = "{FAULTY_LITERT}"\n')
    for flags in ([], ["--resume"]):
        outcome = nnlap("suite", "suite.toml", *flags, env={"FAULT": "idle"}, status=1)
        assert ("had been finished" in outcome.stderr) == bool(flags)
    (document,) = results_in().values()
    assert document["results"][0]["check"]["status"] == "differs"


def test_a_device_that_was_lost_is_taken_up_again():
    text = f'{QUICK}models = "{models.scaling()}"\ndevice-folder = "{Path("staged").absolute()}"\n'
    suite(text + 'devices = ["local", "cmd:./board"]\n')
    nnlap("suite", "suite.toml", status=3)
    Path("board").symlink_to(shutil.which("env"))
    assert "1 of 2 cells had been finished" in nnlap("suite", "suite.toml").stderr


def test_a_device_that_stays_away_does_not_keep_old_results_standing():
    suite(f'{QUICK}models = "{models.scaling()}"\ndevices = ["local", "cmd:./board"]\n')
    for to_do_next in (1, 2):
        nnlap("suite", "suite.toml", status=3)
        assert cells_to_do() == to_do_next


@pytest.mark.parametrize("index", ['{"cells": []}', '{"nnlap_suite": 1, "suite": "", "cells": []}'])
def test_it_keeps_the_users_files_that_have_its_names(index):
    own = {Path("out/suite.json"): index, Path("out/report.html"): "<p>mine"}
    Path("out").mkdir()
    for path, text in own.items():
        path.write_text(text)
    suite(f'{QUICK}models = "{models.scaling()}"\n')
    assert "other files" in nnlap("suite", "suite.toml", "-o", "out", status=2).stderr
    assert {path: path.read_text() for path in Path("out").iterdir()} == own


def test_a_report_replaces_no_source_of_a_cell():
    suite(f'{QUICK}models = "../{models.scaling()}"\ninput = "@x.txt"\n', "a/suite.toml")
    Path("a/x.txt").write_text("1 2")
    assert "--input" in nnlap("suite", "a/suite.toml", "--csv", "a/x.txt", status=2).stderr
    assert Path("a/x.txt").read_text() == "1 2"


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
    command = [ROOT / "tests/support/with_slurm.sh", NNLAP, "suite", "suite.toml", "--jobs", 2]
    nnlap("--net", *command, program="unshare")
    assert [d["results"][0]["status"] for d in results_in().values()] == ["ok"] * 3
    assert Path("slurm/jobs.log").read_text().count("JobId=") == 3
