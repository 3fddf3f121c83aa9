"""No output costs the user a file."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, NNLAP, nnlap, run

TEXT_FLAGS = ["--json", "--log", "--trace", "--dot", "--save-plan", "--html", "--csv", "--markdown"]
X = np.float32([1, 2])


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(*arguments, status=2, **options):
    """The message of a command that must measure nothing and change no file."""
    before = snapshot()
    outcome = nnlap(*arguments, status=status, **options)
    assert (outcome.stdout, snapshot()) == ("", before)
    return outcome.stderr


def with_external_weights(name="model.onnx", weights="weights.bin"):
    models.onnx_model("(float[2] x) => (float[2] y) { y = Add(x, w) }", name, w=X)
    onnx.save(onnx.load(name), name, save_as_external_data=True, location=weights, size_threshold=0)
    return name


def write_samples(folder, count):
    Path(folder).mkdir()
    for i in range(count):
        np.save(f"{folder}/{i}.npy", X + i)
    return f"@{folder}"


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.mark.parametrize("flag", [*TEXT_FLAGS, "--dump", "--dump-inputs"])
def test_no_output_replaces_what_is_read(flag):
    np.save("x.npy", X)
    X.tofile("raw.bin")
    Path("list.txt").write_text("2xf32=@raw.bin\n")
    Path("link.npy").symlink_to("x.npy")
    Path("hard.npy").hardlink_to("x.npy")
    command = ["run", with_external_weights(), "-i", "x=@x.npy", "--expect", "@list.txt", flag]
    for path, role in {
        "weights.bin": "a weights file",
        "link.npy": "--input",
        "hard.npy": "--input",
        "absent/../x.npy": "--input",
        "list.txt": "--expect",
        "raw.bin": "--expect",
    }.items():
        assert role in refused(*command, path)


@pytest.mark.parametrize(
    "command",
    [
        ["compare", "--json"],
        ["profile", "--trace"],
        ["plan", "-o"],
        ["plan", "--write-exec-time"],
        ["inspect", "--json"],
        ["run", "--dump"],
    ],
    ids=" ".join,
)
def test_no_output_replaces_a_model_that_is_not_read(command):
    shutil.copy(models.identity(), "onnx.pb")
    shutil.copy(models.scaling(), "tflite.bin")
    Path(shutil.make_archive("package", "zip", models.package())).rename("package.npz")
    Path("source.mlir").write_text("module {}")
    with_external_weights("old.onnx")
    for path in ("old.onnx", "weights.bin", "onnx.pb", "tflite.bin", "package.npz", "source.mlir"):
        assert "would be overwritten" in refused(*command, path, "model.onnx")


def test_a_result_replaces_text_but_no_binary_file():
    Path("a.json").write_text("anything, \x1b[31mé\r\n")
    Path("checkpoint").write_bytes(bytes(range(256)))
    assert "binary" in refused("inspect", models.identity(), "--json", "checkpoint")
    nnlap("inspect", "model.onnx", "--json", "a.json")


@pytest.mark.parametrize("extension", ["npy", "npz", "h5", "pb", "bin", "txt"])
def test_an_earlier_dump_is_not_taken_for_a_model(extension):
    for _ in range(2):
        run(models.identity("i64"), "-i", "2x3xi64=8", "--dump", f"y.{extension}")


def test_a_package_keeps_its_files_and_may_take_a_result():
    package = models.package(config=b"BACKENDS=cpu")
    Path("package/README.md").write_text("mine")
    for name in ("triple.tflite", "metadata/MANIFEST", "metadata/config.cfg", "README.md"):
        assert "would be overwritten" in refused("run", package, "--log", f"package/{name}")
    for _ in range(2):
        nnlap("run", package, *BRIEFLY, "--json", "package/result.json")


def test_a_folder_of_samples_keeps_its_files_and_may_take_a_result():
    command = ["run", models.identity(shape="2"), *BRIEFLY, "-i", write_samples("in", 2)]
    Path("in/labels.csv").write_text("mine")
    Path("link").symlink_to("in")
    assert "--input" in refused(*command, "--dump", "link/")
    assert "--input" in refused(*command, "--dump", "y=in/1.npy")
    assert "--input" in refused(*command, "--csv", "in/labels.csv")
    assert "become a sample" in refused(*command, "--dump", "in/new.npz")
    for _ in range(2):
        nnlap(*command, "--json", "in/result.json")


@pytest.mark.parametrize(
    "outputs",
    [
        ["--json", "a", "--log", "./a"],
        ["--json", "a", "--trace", "link-to-a"],
        ["--csv", "old", "--markdown", "hard"],
        ["--dump", "y=a.npz", "--dump-inputs", "a.npz"],
        ["--dump", "out/", "--dump-inputs", "out"],
        ["--dump", "out/", "--json", "out/sample_0.npz"],
        ["--dump", "new/", "--json", "new"],
    ],
    ids=" ".join,
)
def test_two_outputs_do_not_share_a_file(outputs):
    Path("link-to-a").symlink_to("a")
    Path("old").write_text("text")
    Path("hard").hardlink_to("old")
    Path("out").mkdir()
    assert "written twice" in refused("run", models.identity(), *outputs)


def test_an_equals_sign_may_be_part_of_a_dumps_path():
    Path("lr=1").mkdir()
    run(models.identity(), "--dump", "lr=1/y.npy", "--dump-inputs", "x=lr=1/x.npy")
    assert "--input" in refused("run", "model.onnx", "-i", "@lr=1/x.npy", "--dump", "lr=1/x.npy")


@pytest.mark.parametrize("flag", [*TEXT_FLAGS, "--dump"])
def test_a_read_only_file_stays(flag):
    Path("kept.txt").write_text("mine")
    Path("kept.txt").chmod(0o444)
    assert "read-only" in refused("run", models.identity(), flag, "kept.txt")


def test_stored_results_stay():
    Path("results").mkdir()
    nnlap("run", models.identity(), *BRIEFLY, "--json", "results/a.json")
    Path("link.html").symlink_to("results/a.json")
    assert "results" in refused("diff", "results", "results", "--json", "results/a.json")
    assert "results" in refused("report", "results", "-o", "link.html")
    assert "a model" in refused("diff", "results", "results", "--json", "model.onnx")
    for _ in range(2):
        nnlap("diff", "results", "results", "--json", "results/diff.json")
        nnlap("report", "results", "-o", "results/report.html")


def test_exec_pulls_over_nothing_that_it_pushed():
    Path("data").write_text("mine")
    assert "--push" in refused("exec", "--push", "data", "--pull", "data", "--", "true")
    assert "a model" in refused("exec", "--pull", models.identity(), "--", "true")
    assert "twice" in refused("exec", "--pull", "a/x", "--pull", "b/x", "--", "true")


def test_the_drop_in_tools_spare_the_same_files():
    model, other = models.scaling(), models.identity()
    X.tofile("in.0")
    Path("flags").write_text(f"--graph={model}\n")
    for status, environment, command in [
        (255, {}, ["onert_run", model, "--load:raw", "in", "--dump:raw", "in"]),
        (255, {}, ["onert_run", model, "--dump:raw", "out", "--dump_input:raw", "out"]),
        (255, {"TRACE_FILEPATH": other}, ["onert_run", model]),
        (255, {}, ["xtrace", "--out", other, model]),
        (1, {}, ["benchmark_model", "--flagfile=flags", "--output_filepath=flags"]),
        (1, {}, ["iree-benchmark-module", f"--module={model}", f"--benchmark_out={other}"]),
    ]:
        assert "would be" in refused("compat", *command, status=status, env=environment)


def test_an_export_replaces_only_an_earlier_export():
    plan = ["plan", "-b", "ort", "--budget", 1, "--export", "out"]
    nnlap(*plan, with_external_weights("a.onnx", "a.bin"))
    assert "twice" in refused(*plan, "a.onnx", "-o", "out/settings.json")
    Path("out/b.bin").write_text("mine")
    assert "might be lost" in refused(*plan, with_external_weights("b.onnx", "b.bin"))
    nnlap(*plan, with_external_weights("c.onnx", "c.bin"))
    exported = ["c.bin", "engines", "run.py", "segment_0.onnx", "settings.json", "vectors"]
    assert names_in("out") == ["b.bin", *exported]


def test_a_dump_leaves_this_runs_samples_alone_in_its_folder():
    model = models.identity(shape="2")
    run(model, "-i", write_samples("in", 4), "--dump-inputs", "x/", "--dump", "y/")
    Path("x/sample_notes.npz").write_text("mine")
    run(model, "-i", "7 8", "--dump-inputs", "x/", "--dump", "y/")
    assert names_in("x") == ["sample_0.npz", "sample_notes.npz"]
    assert names_in("y") == ["sample_0.npz"]
    assert np.load("y/sample_0.npz")["y"].tolist() == [7, 8]

    data_set = ["--dump-inputs", "test_data_set_0", "--dump", "test_data_set_0"]
    run(models.difference(), *data_set)
    run(models.identity(), *data_set)
    assert names_in("test_data_set_0") == ["input_0.pb", "output_0.pb"]


def test_a_dump_spares_samples_that_it_did_not_write():
    for folder in ("mine", "test_data_set_0"):
        Path(folder).mkdir()
    np.savez("mine/sample_3.npz", x=X)
    onnx.save_tensor(onnx.numpy_helper.from_array(X), "test_data_set_0/output_0.pb")
    for folder in ("mine/", "test_data_set_0"):
        assert "would be lost" in refused("run", models.identity(), "--dump", folder)


def appended_to_log(*arguments, redirection=">>"):
    Path("ci.log").write_bytes(b"earlier\n")
    script = f'"$@" {redirection} ci.log'
    nnlap("-c", script, "sh", NNLAP, *arguments, program="sh")
    earlier, _, added = Path("ci.log").read_bytes().partition(b"\n")
    assert earlier == b"earlier"
    return added


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--json", b'"results"'),
        ("--trace", b"dropped_events"),
        ("--dot", b"digraph"),
        ("--save-plan", b"nnlap_plan"),
        ("--html", b"</html>"),
        ("--csv", b"median_ms"),
        ("--markdown", b"|---"),
        ("--dump", b"2xf32=1 2"),
        ("--dump-inputs", b"2xf32=1 2"),
    ],
)
def test_each_output_is_written_to_an_open_descriptor(flag, words):
    command = ["run", models.identity(shape="2"), *BRIEFLY, "--no-check", "-i", "1 2", flag]
    for path, redirection in {"stdout": ">>", "stderr": "2>>", "fd/7": "7>>"}.items():
        assert words in appended_to_log(*command, f"/dev/{path}", redirection=redirection)
    assert words.decode() in nnlap(*command, "/dev/stdout").stdout


def test_the_other_commands_write_to_an_open_descriptor():
    model = models.difference()
    nnlap("run", model, *BRIEFLY, "--json", "a.json")
    Path("suite.toml").write_text(f'models = "{model}"\nruns = 8\n')
    for words, command in {
        b'"Sub"': ["plan", model, "-b", "ort", "--budget=1", "--write-exec-time"],
        b"<testsuite": ["diff", "a.json", "a.json", "--junit"],
        b"</html>": ["report", "a.json", "-o"],
        b"median_ms": ["suite", "suite.toml", "--csv"],
        b"traceEvents": ["compat", "xtrace", models.scaling(), "--out"],
    }.items():
        assert words in appended_to_log(*command, "/dev/fd/7", redirection="7>>")


def test_an_archive_goes_through_a_named_pipe():
    os.mkfifo("y.npz")
    with subprocess.Popen(["timeout", "60", "cp", "y.npz", "copy.npz"]):
        run(models.identity(shape="2"), "-i", "1 2", "--dump", "y.npz")
    assert np.load("copy.npz")["y"].tolist() == [1, 2]


def test_a_descriptor_that_was_not_given_is_refused():
    assert "not open" in refused("run", models.identity(), "--json", "/dev/fd/3")


def test_the_file_behind_stdout_is_not_replaced():
    Path("ci.log").write_text("earlier")
    command = [NNLAP, "run", models.identity(), "--json", "ci.log"]
    assert "stdout" in refused("-c", '"$@" >> ci.log', "sh", *command, program="sh")


def test_a_link_to_a_new_file_is_followed():
    Path("latest.json").symlink_to("today.json")
    nnlap("run", models.identity(), *BRIEFLY, "--json", "latest.json")
    assert json.loads(Path("today.json").read_text())["results"]


def test_an_engines_cache_does_not_replace_a_model():
    other = models.scaling(3, name="other.tflite")
    backend = f"litert,set.weight_cache_file_path={other}"
    assert "a model" in nnlap("run", models.scaling(), "-b", backend, status=2).stderr
