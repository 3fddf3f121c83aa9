"""`nnlap plan --export`: the folder, and its program on the real engines."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from examples.tflite_writer import TfliteWriter
from tests.checking.test_decisions import detector
from tests.support import models, pte
from tests.support.classic_litert import DELEGATE, accumulator, resized_output
from tests.support.models import identity, onnx_model
from tests.support.product import ROOT, nnlap

SHIPPED = Path("shipped")
SETTINGS = SHIPPED / "settings.json"
PROGRAM = SHIPPED / "run.py"


def export(model, backend="ort", *options, budget=1, **expected):
    arguments = ["-b", f"{backend},threads=1", *options, "--budget", budget, "--export", SHIPPED]
    return nnlap("plan", model, *arguments, **expected)


def run_export(*arguments, status=0, without=()):
    """What run.py prints. It cannot import nnlap, or the packages in `without`."""
    start = f"""import runpy, sys
sys.modules.update(dict.fromkeys({["nnlap", *without]}))
sys.path.insert(0, "{SHIPPED}")
runpy.run_path("{PROGRAM}", run_name="__main__")"""
    outcome = nnlap("-IB", "-c", start, *arguments, program=sys.executable, status=status)
    assert "Traceback" not in outcome.stderr
    return outcome.stdout + outcome.stderr


def vector(name):
    return np.load(SHIPPED / f"vectors/{name}.npy")


def contents():
    files = (path for path in SHIPPED.rglob("*") if path.is_file())
    return {str(path.relative_to(SHIPPED)): path.read_bytes() for path in files}


def change_settings(change):
    settings = json.loads(SETTINGS.read_text())
    change(settings)
    SETTINGS.write_text(json.dumps(settings))


def quantised_sum():
    writer = TfliteWriter()
    x, y = (writer.tensor([1, 8], np.uint8, quantization=(scale, 128)) for scale in (0.1, 0.2))
    writer.end_graph([x], [writer.operator("ADD", [x, x], y, "AddOptions")])
    return models.save(writer)


def test_a_split_runs_on_the_engines_alone_and_a_later_export_replaces_it():
    np.save("x.npy", np.tile(np.diag([2, 3]).astype(np.float32), [4, 1, 1]))
    export(
        models.model_for_two_engines(), "ort", "-b", "openvino,threads=1", "-i", "@x.npy", budget=8
    )
    np.testing.assert_array_equal(vector("input_0"), np.load("x.npy"))
    np.testing.assert_allclose(vector("output_0"), [5.985164] * 4, rtol=1e-5)
    change_settings(lambda settings: settings.update(executor="pipeline"))
    assert "segment_1.onnx: openvino:cpu" in run_export()

    mine = {"segment_notes.txt", "vectors/notes.txt"}
    for name in mine:
        (SHIPPED / name).write_text("mine")
    export(identity())
    ours = {"segment_0.onnx", "settings.json", "run.py"}
    ours |= {f"engines/{name}.py" for name in ("__init__", "common", "ort")}
    assert contents().keys() == mine | ours | {"vectors/input_0.npy", "vectors/output_0.npy"}
    assert contents()["segment_0.onnx"] == Path("model.onnx").read_bytes()
    assert contents()["run.py"] == (ROOT / "src/host/export/run.py").read_bytes()


PACKAGES = {
    "litert": "ai_edge_litert",
    "ort": "onnxruntime",
    "openvino": "openvino",
    "onert": "onert",
    "iree": "iree",
    "executorch": "executorch",
}


@pytest.mark.parametrize(
    ("model", "backend"),
    [
        (models.subtraction, "litert:xnnpack,set.flags=1"),
        (models.subtraction, "litert:interpreter,set.kernels=builtin"),
        (models.subtraction, "openvino,set.ENABLE_CPU_PINNING=YES,set.SNIPPETS_MODE=DISABLE"),
        (quantised_sum, "onert"),
        (models.package, "onert"),
        (models.package, "litert"),
        (models.difference, "ort,set.optimization=extended,set.session.dynamic_block_base=4"),
        (models.difference, "iree"),
        (lambda: pte.FOLDER / "features_apart.pte", "executorch"),
    ],
)
def test_each_engine_runs_without_the_others(model, backend):
    export(model(), backend)
    others = [package for name, package in PACKAGES.items() if not backend.startswith(name)]
    assert "matches" in run_export(without=others)


def test_the_precision_reaches_the_engine(examples):
    model, tolerance = examples / "small.onnx", ["--tolerance", "10%"]
    if export(model, "openvino,precision=bf16", *tolerance, status=None).status == 0:
        run_export("--tolerance", 0)
        other = "f32"
    else:  # This CPU has no bf16.
        export(model, "openvino")
        other = "nonsense"
    change_settings(
        lambda settings: settings["segments"][0]["settings"].update(INFERENCE_PRECISION_HINT=other)
    )
    run_export("--tolerance", 0, status=1)


@pytest.mark.parametrize("backend", ["ort", "openvino"])
def test_bf16_scalars_and_free_shapes(backend):
    graph = """(bfloat16[n,2] x, bool b) => (bfloat16[2,n] y, bool c)
        { y = Transpose(x) c = Not(b) }"""
    np.savez("in.npz", x=np.float32([[1.5, -2], [3, 4], [5, 6]]), b=True)
    export(onnx_model(graph), backend, "-i", "@in.npz")
    assert vector("output_0").tolist() == [[1.5, 3, 5], [-2, 4, 6]]
    assert run_export().count("matches") == 2


def test_strings_have_vectors_if_they_are_text():
    np.save("x.npy", ["é", "two words"])
    export(identity("string", "2"), "ort", "-i", "@x.npy")
    assert vector("output_0").tolist() == ["é", "two words"]
    run_export()
    np.save(SHIPPED / "vectors/output_0.npy", ["e", "two words"])
    assert "is 'é', not 'e'" in run_export(status=1)

    shutil.rmtree(SHIPPED)
    np.save("x.npy", [b"\xff", b"a"])
    export("model.onnx", "ort", "-i", "@x.npy")
    assert "'x' has no vector: a string is not valid UTF-8" in run_export(status=1)


def test_only_the_detections_that_were_found_are_compared():
    export(detector(), "litert")
    boxes = vector("output_0")
    for row, status in [(-1, 0), (0, 1)]:
        boxes[0, row] = 99
        np.save(SHIPPED / "vectors/output_0.npy", boxes)
        run_export(status=status)


def test_sequences_optional_inputs_and_names_that_are_paths():
    graph = """(float[2] x, float[1] k, float[1] m) => (float[2] y, seq(float[2]) s)
        { p = Mul(x, k) y = Mul(p, m) s = SequenceConstruct(x, y) }"""
    model = onnx.load(onnx_model(graph, k=np.float32([2]), m=np.float32([3])))
    model.graph.output[1].name = model.graph.node[-1].output[0] = "../../s"
    onnx.save(model, "model.onnx")
    export("model.onnx", "ort", "-i", "x=1 2", "-i", "m=5")
    assert vector("output_1").tolist() == [[1, 2], [10, 20]]
    assert run_export().count("matches") == 2


@pytest.mark.parametrize("backend", ["litert:xnnpack", "litert:interpreter"])
def test_a_later_signature_with_a_free_shape(backend):
    writer = TfliteWriter()
    models.add_scaling_graph(writer, 2, signature="double")
    models.add_scaling_graph(writer, 3, shape=(-1, 2), signature="triple")
    export(models.save(writer), backend, "--signature", "triple", "-i", "2x2xf32=1 2 3 4")
    assert vector("output_0").tolist() == [[3, 6], [9, 12]]
    run_export()


@pytest.mark.parametrize("model", [accumulator, resized_output])
def test_state_starts_afresh_and_outputs_may_be_resized(model):
    export(model(), "litert", "-i", "1 2")
    assert vector("output_0").tolist() == [[2, 4]]
    run_export()


def test_random_outputs_prove_nothing():
    graph = "(float[4] x) => (float[4] y, float[4] z) { y = Neg(x) z = RandomNormalLike(x) }"
    export(onnx_model(graph))
    assert "'z' unchecked: it is random" in run_export()
    change_settings(lambda settings: settings["outputs"].pop(0))
    assert "no output could be compared" in run_export(status=1)


def test_damage_fails():
    graph = "(float[4] x) => (float[4] y) { y = Mul(x, k) }"
    export(onnx_model(graph, k=np.float32([2])), "ort", "-i", "1e-7 2e-7 3e-7 1e9")
    shutil.copytree(SHIPPED, "whole")
    right = vector("output_0")

    def failure():
        message = run_export(status=1)
        shutil.copytree("whole", SHIPPED, dirs_exist_ok=True)
        return message

    for damaged, message in [
        (right * np.float32([1, 1.01, 1, 1]), "1 of 4 elements; number 1"),
        (right * np.float32([1, 1, 1, np.inf]), "1 of 4 elements; number 3"),
        (right * np.float32([1, np.nan, 1, 1]), "NaN"),
        (right.reshape(1, 4), "output_0.npy is float32 [1, 4], not float32 [4]"),
    ]:
        np.save(SHIPPED / "vectors/output_0.npy", damaged)
        assert message in failure()
    (SHIPPED / "vectors/input_0.npy").write_bytes(contents()["vectors/input_0.npy"][:-1])
    assert "input_0.npy is damaged" in failure()

    segment = SHIPPED / "segment_0.onnx"
    for factor, message in [
        ([2.02], "differs"),
        ([np.nan], "NaN"),
        ([[2]], "it is float32 [1, 4]"),
    ]:
        onnx_model(graph, segment, k=np.float32(factor))
        assert message in failure()
    segment.write_bytes(segment.read_bytes()[:20])
    assert "segment_0.onnx" in failure().partition("error: ")[2]

    np.save(SHIPPED / "vectors/output_0.npy", right * np.float32(1.01))
    run_export("--tolerance", 0.02)


def test_what_cannot_be_loaded_is_named():
    export(identity())
    assert "pip install onnxruntime" in run_export(status=1, without=["onnxruntime"])
    change_settings(lambda settings: settings["segments"][0].update(variant="absent"))
    assert "provider absent" in run_export(status=1)

    export(models.one_operator("NEG"), f"litert:interpreter,set.delegate_path={DELEGATE}")
    assert DELEGATE.name in run_export(status=1)
    shutil.copy(DELEGATE, SHIPPED)
    run_export()

    export(models.scaling(), "litert,set.hint_fully_delegated_to_single_delegate=true")
    assert "cannot take hint_fully_delegated" in run_export(status=1)


def test_an_export_overwrites_nobodys_files():
    def refusal(*options):
        before = contents()
        message = export("model.onnx", "ort", *options, status=2).stderr
        assert contents() == before
        return message

    identity()
    SHIPPED.mkdir()
    SETTINGS.write_text("{}")
    assert "other files" in refusal()
    SETTINGS.unlink()
    export("model.onnx")
    assert "twice" in refusal("-o", PROGRAM)
    assert "would be overwritten" in refusal("-i", "@shipped/vectors/input_0.npy")
    for name in ("run.py", "vectors/output_0.npy"):
        (SHIPPED / name).write_text("edited")
        assert f"{name} has changed" in refusal()
        (SHIPPED / name).unlink()

    change_settings(lambda settings: settings.pop("hashes"))  # As release 1 wrote it.
    assert "input_0.npy is no part of the earlier export" in refusal()
    shutil.rmtree(SHIPPED / "vectors")
    assert ".py is no part of the earlier export" in refusal()
    shutil.rmtree(SHIPPED / "engines")
    for name in ("run.py", "vectors"):
        (SHIPPED / name).write_text("mine")
        assert f"{name} is no part of the earlier export" in refusal()
        (SHIPPED / name).unlink()
    export("model.onnx")
    run_export()
