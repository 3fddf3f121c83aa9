"""ExecuTorch's programs, on the libraries of its wheel. export.py says what each one computes."""

import importlib.metadata
import json
import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from tests.support.product import BRIEFLY, nnlap, refusal, run, warning_codes
from tests.support.pte import known_answer, network, program

WHEEL = Path(str(importlib.metadata.distribution("executorch").locate_file("executorch")))


def outputs_of(*arguments):
    run(*arguments, "--dump", "outputs.npz")
    return [array.tolist() for array in np.load("outputs.npz").values()]


def method(name, file="methods"):
    return [program(file), "--signature", name]


def signatures_of(file):
    model = nnlap("inspect", file, "--json", "-").document["model"]
    return {signature["name"]: signature for signature in model["signatures"]}


def renamed(file, old, new):
    """A FlatBuffer's string is its length and its text, so a shorter one fits in its place."""
    stored, wanted = (struct.pack("<I", len(text)) + text + b"\0" for text in (old, new))
    contents = Path(file).read_bytes()
    assert stored in contents
    Path(file).write_bytes(contents.replace(stored, wanted.ljust(len(stored), b"\0")))
    return file


def fallback_of(result):
    (warning,) = [warning for warning in result["warnings"] if warning["code"] == "fallback"]
    return warning


@pytest.mark.parametrize("kind", ["", "_portable", "_channels_last", "_apart", "_portable_apart"])
def test_each_export_of_the_network_computes_what_numpy_does(kind):
    result = run(program(f"features{kind}"), *known_answer())
    assert result["expect"]["status"] == "pass"
    backend = result["backend"]
    assert (backend["engine"], backend["precision"]) == ("executorch", "f32")
    assert backend["version"] == importlib.metadata.version("executorch")


def test_a_lone_program_is_unchecked():
    assert run(program("features"))["check"]["status"] == "unchecked"
    threads = ["-b", "executorch,threads=1/2", *BRIEFLY, "--json", "-"]
    results = nnlap("compare", "features.pte", *threads).document["results"]
    checks = {(result["check"]["status"], result["check"]["reason"]) for result in results}
    assert checks == {("unchecked", "no second backend takes this model")}


def compared_with_float(file):
    arguments = [program("features"), file, *BRIEFLY, "--json", "-"]
    results = nnlap("compare", *arguments, status=None).document["results"]
    return next(result for result in results if result["model"]["path"].endswith(file))


@pytest.mark.parametrize("kind", ["portable", "int8", "portable_int8"])
def test_an_honest_export_agrees_with_the_float_one(kind):
    result = compared_with_float(program(f"features_{kind}"))
    assert result["check"]["status"] == "pass"
    assert result["backend"]["precision"] == ("int8" if "int8" in kind else "f32")


@pytest.mark.parametrize("kind", ["portable", "portable_int8"])
def test_an_export_with_a_wrong_layer_differs(kind):
    weights = network.WEIGHTS["second.weight"]
    if "int8" in kind:
        scales = np.abs(weights).max(axis=(1, 2, 3), keepdims=True) / np.float32(127)
        weights = np.round(weights / scales).astype(np.int8)
    file = Path(program(f"features_{kind}"))
    start = file.read_bytes().index(weights.tobytes()[:8])
    with file.open("r+b") as stream:
        stream.seek(start)
        stream.write(weights[::-1].tobytes())
    assert compared_with_float(file.name)["check"]["status"] == "differs"


def test_methods_are_signatures_and_forward_is_the_default():
    signatures = signatures_of(program("methods"))
    assert next(iter(signatures)) == "forward"
    assert {"count", "rows", "get_length"} < set(signatures)
    assert outputs_of("methods.pte", "-i", "5 7", "-i", "1 2") == [[4, 5], [6, 9]]
    assert outputs_of(*method("get_length")) == [128]
    assert "first, second, third" in refusal(program("lopsided"))


@pytest.mark.parametrize("file", ["methods", "unplanned"])
def test_an_input_stays_set_though_a_run_overwrites_it(file):
    (chain,) = outputs_of(*method("chain", file), "-i", "2")
    assert chain == pytest.approx([np.exp(-1)] * 64)
    assert outputs_of(*method("nudge", file), "-i", "1 2") == [[2, 3], [4, 6]]


def test_arguments_that_are_no_tensors_keep_their_exported_values():
    assert len(signatures_of(program("methods"))["scalars"]["inputs"]) == 2
    outputs = outputs_of(*method("scalars"), "-i", "10 20", "-i", "1 2")
    assert outputs == [[7, 14], 3, 0.5, True]


def test_each_type_goes_in_and_comes_out():
    types = ["f16", "bf16", "f64", "i8", "i64", "bool"]
    given = [word for name in types for word in ("-i", f"2x{name}=1 0")]
    expected = [word for name in types for word in ("--expect", f"2x{name}=0 1")]
    assert run(*method("types"), *given, *expected)["expect"]["status"] == "pass"


@pytest.mark.parametrize(("given", "expected"), [("1 2", [2, 4]), ("-1 -2", [-2, -3])])
def test_both_branches_run(given, expected):
    assert outputs_of(*method("branch"), f"--input={given}") == [expected]


@pytest.mark.parametrize("file", ["methods", "unplanned"])
def test_a_dynamic_input_takes_any_shape_up_to_its_bound(file):
    rows = method("rows", file)
    assert "?x?, up to 6x3" in nnlap("inspect", *rows).stdout
    assert signatures_of(rows[0])["rows"]["inputs"][0]["bound"] == [6, 3]
    assert outputs_of(*rows)[1] == 6
    assert outputs_of(*rows, "-i", "2x3xf32=1 2 3 4 5 6") == [[[2, 4, 6], [8, 10, 12]], 2]
    assert "6x3" in refusal(*rows, "--shape", "7x2")


def test_samples_of_several_shapes_take_turns():
    Path("samples").mkdir()
    for count in (5, 2, 6):
        np.save(f"samples/{count}.npy", np.ones((count, 3), np.float32))
    assert "mixed_shapes" in warning_codes(run(*method("rows"), "-i", "@samples"))


def test_a_stateful_method_is_judged_from_its_first_state():
    result = run(*method("count"), "-i", "1 2", "--expect", "1 2")
    assert result["expect"]["status"] == "pass"


def test_random_outputs_are_not_called_different():
    shutil.copy(program("methods"), "copy.pte")
    arguments = ["methods.pte", "copy.pte", "--signature", "noise", *BRIEFLY, "--json", "-"]
    results = nnlap("compare", *arguments).document["results"]
    assert {result["check"]["status"] for result in results} == {"unchecked"}


def test_a_kernels_complaint_arrives():
    assert "index_select" in refusal(*method("pick"), "-i", "1", "-i", "9", status=3)


def test_an_export_with_no_delegate_is_warned_of():
    whole = run(program("features"))
    assert "fallback" not in warning_codes(whole)
    assert whole["backend"]["delegation"]["partitions"] == 1
    none = fallback_of(run(program("features_portable")))
    assert "no delegate" in none["message"]
    assert "XnnpackPartitioner" in none["remedy"]
    some = fallback_of(run(program("mixed")))["message"]
    assert "1 of 3 operators" in some
    assert "aten::cumsum" in some


def test_a_backend_or_an_operator_that_is_lacking_is_named():
    vulkan = renamed(program("features"), b"XnnpackBackend", b"VulkanBackend")
    assert "forward" in signatures_of(vulkan)
    assert "exported for VulkanBackend" in refusal(vulkan, status=3)
    custom = renamed(program("mixed"), b"aten::cumsum", b"mine::sum")
    assert "mine::sum" in refusal(custom, status=3)


def test_weights_are_found_by_their_keys_and_never_guessed():
    file = program("features_portable_apart")
    Path("features_portable_apart.ptd").rename("weights.ptd")
    assert "name the .pte file" in refusal("weights.ptd")
    program("features_apart")  # Its weights have other keys.
    result = run(file, *known_answer())
    assert (result["expect"]["status"], result["backend"]["settings"]["weights"]) == (
        "pass",
        "weights.ptd",
    )
    shutil.copy("weights.ptd", "others.ptd")
    assert "both others.ptd and weights.ptd" in refusal(file)
    Path("others.ptd").rename("features_portable_apart.ptd")
    assert run(file)["backend"]["settings"]["weights"] == "features_portable_apart.ptd"
    for weights in ("weights.ptd", "features_portable_apart.ptd"):
        Path(weights).unlink()
    assert "none beside it has 'first.bias'" in refusal(file)


def test_a_broken_file_of_other_weights_matters_only_if_some_are_missing():
    file = program("features_apart")
    Path("features_apart.ptd").rename("weights.ptd")
    Path("unrelated.ptd").write_text("version https://git-lfs")
    assert run(file, *known_answer())["expect"]["status"] == "pass"
    Path("weights.ptd").unlink()
    assert "unrelated.ptd" in refusal(file)


@pytest.mark.parametrize("name", ["features_apart.pte", "features_apart.ptd"])
def test_a_truncated_file_is_refused(name):
    program("features_apart")
    os.truncate(name, Path(name).stat().st_size - 8)
    assert "truncated" in refusal("features_apart.pte")


def test_threads_and_settings_are_read_back():
    backend = run(program("features"), "-b", "executorch,threads=3")["backend"]
    assert backend["threads"] == 3
    for mode in "02":
        spec = f"executorch,set.workspace_sharing_mode={mode}"
        backend = run("features.pte", "-b", spec, *known_answer(), "--streams", 2)["backend"]
        assert (backend["threads"], backend["settings"]["workspace_sharing_mode"]) == (1, mode)
    assert "no setting" in refusal("features.pte", "-b", "executorch,set.other=1")


def test_an_export_has_the_threads_and_settings():
    backend = "executorch,threads=2,set.weight_cache_enabled=1"
    nnlap("plan", program("features"), "-b", backend, "--budget", 1, "--export", "shipped")
    (segment,) = json.loads(Path("shipped/settings.json").read_text())["segments"]
    assert segment["settings"].items() >= {("num_threads", "2"), ("weight_cache_enabled", "1")}


def test_another_version_is_refused_and_a_missing_one_is_got_without_torch():
    Path("other/pkgconfig").mkdir(parents=True)
    for library in (WHEEL / "lib").glob("*.so"):
        Path("other", library.name).symlink_to(library)
    arguments = [program("features"), "-b", "executorch,lib=other/libexecutorch.so"]
    assert "tells its version" in refusal(*arguments, status=3)
    Path("other/pkgconfig/executorch.pc").write_text("Name: ExecuTorch\nVersion: 1.6.1\n")
    assert "is version 1.6.1" in refusal(*arguments, status=3)
    shutil.copy(WHEEL / "lib/pkgconfig/executorch.pc", "other/pkgconfig")
    assert run(*arguments)["backend"]["library"].endswith("other/libexecutorch.so")
    said = refusal("features.pte", status=3, env={"NNLAP_ENGINE_PATH": "/nowhere"})
    assert "pip install --no-deps executorch==" in said


@pytest.mark.parametrize(("file", "size"), [("lopsided", "64x64"), ("lopsided_portable", "24x4")])
@pytest.mark.parametrize(("name", "place"), [("first", 1), ("second", 2), ("third", 3)])
def test_a_profile_blames_the_convolution_that_is_ten_times_larger(file, size, name, place):
    """Only the order of the times counts, and a run is too short to be often interrupted."""
    arguments = [
        *method(name, file),
        "--shape",
        f"1x8x{size}",
        "--runs",
        40,
        "--warmup",
        0,
        "--json",
        "-",
    ]
    rows = nnlap("profile", *arguments).result["operators"]
    convolutions = [row for row in rows if "convolution" in row["type"].lower()]
    assert len(convolutions) == 3
    assert max(convolutions, key=lambda row: row["time_ms"])["name"].endswith(f" #{place}")


def test_a_profile_keeps_partitions_and_fallbacks_apart():
    arguments = [program("mixed"), *BRIEFLY, "--trace", "trace.json", "--json", "-"]
    rows = nnlap("profile", *arguments).result["operators"]
    assert [row["type"] for row in rows if row.get("fallback")] == ["aten::cumsum"]
    assert len(rows) == 3
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert sum(event.get("cat") == "operator" for event in events) == 3 * 12
