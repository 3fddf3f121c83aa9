"""The maker's Python, with the makers' real tools. Variants are run by the engines themselves."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter

from examples.tflite_writer import TfliteWriter
from src.host.variants import maker as making
from src.host.variants.job import Job
from tests.support import models
from tests.support.product import BRIEFLY, nnlap, run
from tests.tuning.networks import Network, pictures

FORMATS = ["onnx", "tflite"]
UNSEEN = pictures(8, seed=2)
AMPLE_SECONDS = 600  # Each operator is tried alone on every sample, however slow the machine.


def maker_of(path, samples=None, inputs=("x",), subgraph=0, **fields):
    path = Path(path).absolute()
    samples = samples or pictures(32, seed=1)
    shapes = [array.shape for array in samples[0]]
    job = Job(path, path.suffix[1:], subgraph, inputs, shapes, samples, **fields)
    lossless = Path(f"lossless{path.suffix}")
    making.write_lossless(job, lossless)
    return making.Maker(job, lossless)


def make(maker, recipe, in_float=()):
    path = Path(f"{recipe}.{maker.job.format}")
    if recipe != "lossless":
        maker.make(recipe, in_float, path)
    return path


def first_outputs(path, samples):
    if Path(path).suffix == ".onnx":
        session = onnxruntime.InferenceSession(path)
        names = [port.name for port in session.get_inputs()]
        return np.array([session.run(None, dict(zip(names, s, strict=True)))[0] for s in samples])
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    (x,), (y,) = interpreter.get_input_details(), interpreter.get_output_details()
    outputs = []
    for (values,) in samples:
        scale, zero = x["quantization"]
        stored = np.clip(np.rint(values / scale) + zero, -128, 127) if scale else values
        interpreter.set_tensor(x["index"], stored.astype(x["dtype"]))
        interpreter.invoke()
        scale, zero = y["quantization"]
        outputs.append((interpreter.get_tensor(y["index"]) - np.float32(zero)) * (scale or 1))
    return np.array(outputs)


def error(path, original, samples=UNSEEN):
    ours, theirs = first_outputs(path, samples), first_outputs(original, samples)
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@pytest.mark.parametrize(
    ("form", "own"), [("onnx", "int8-ort"), ("tflite", "int8-io")], ids=FORMATS
)
def test_each_recipe_shrinks_the_model_keeps_its_ports_and_runs_on_its_engines(form, own):
    original = Network().write(form)
    maker = maker_of(original)
    limits = {"lossless": 1e-5, "f16": 0.003, "int4": 0.15}
    limits |= dict.fromkeys(["int8", "int8-dynamic", own], 0.03)
    assert set(maker.recipes) == set(limits)
    for name, recipe in maker.recipes.items():
        path = make(maker, name)
        assert error(path, original) < limits[name], name
        assert name == "lossless" or path.stat().st_size < 0.6 * original.stat().st_size, name
        for engine in recipe.engines or ["openvino"]:
            result = run(path, "-b", engine, "--no-check")
            ports = [(port["name"], port["shape"]) for port in result["inputs"] + result["outputs"]]
            assert ports == [("x", [1, 8, 8, 3]), ("y", [1, 32])], name
            assert result["inputs"][0]["type"] == ("i8" if name == "int8-io" else "f32")


@pytest.mark.parametrize("form", FORMATS)
def test_losses_find_the_fragile_operator_by_the_index_that_a_profile_has(form):
    original = Network(fragile=True).write(form)
    maker = maker_of(original)
    losses = maker.losses("int8", AMPLE_SECONDS)
    worst, second, *_ = sorted(losses, key=losses.get, reverse=True)
    assert worst.type in ("Gemm", "FULLY_CONNECTED")
    assert losses[worst] > 10 * losses[second]
    assert error(make(maker, "int8"), original) == pytest.approx(losses[worst], rel=0.25)
    errors = maker.layer_errors("int8", Path(f"int8.{form}"), AMPLE_SECONDS)
    assert errors[worst] > 0.2 > 0.03 > max(e for op, e in errors.items() if op != worst) > 0
    assert error(make(maker, "int8", {worst.index}), original) < 0.03

    profile = nnlap("profile", f"lossless.{form}", *BRIEFLY, "--json", "-").result
    listed = {(op.get("index"), op["type"], op["name"]) for op in profile["operators"]}
    assert {(op.index, op.type, op.name) for op in losses} <= listed


def test_with_little_time_neighbours_share_their_loss():
    losses = maker_of(Network().write("onnx")).losses("int8", seconds=0)
    assert len(losses) == 4
    assert len(set(losses.values())) == 1
    assert 0 < max(losses.values()) < 0.03


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("flaw", ["uneven", "withered"])
def test_flaws_of_trained_weights_cost_no_accuracy(form, flaw):
    original = Network(**{flaw: True}).write(form)
    assert error(make(maker_of(original), "int8"), original) < 0.022


def test_a_cheap_operator_between_float_ones_stays_in_float():
    maker = maker_of(Network().write("onnx"))
    first, _, third, dense = (op for op in maker.graph.operators if op.weights)
    placement = maker.quantization(maker.recipes["int8"], {first.index, third.index}).placement
    assert placement.operators == [dense]


def test_losses_leave_out_the_padding_of_a_sentence():
    """The second product sees only padded tokens, and rounds them badly."""
    random = np.random.default_rng(0)
    w = random.normal(size=(32, 32)).astype(np.float32)
    path = models.onnx_model(
        """(float[1,4,32] x, int64[1,4] attention_mask) => (float[1,4,32] y) {
          real = MatMul(x, a)  padded = MatMul(x, b)
          mask = Cast<to=9>(attention_mask)  column = Unsqueeze(mask, last)
          y = Where(column, real, padded)
        }""",
        a=w,
        b=w + 1,
        last=np.int64([2]),
    )
    samples = [[random.normal(size=(1, 4, 32)).astype(np.float32), np.int64([[1, 1, 0, 0]])]] * 2
    losses = maker_of(path, samples, ("x", "attention_mask")).losses("int8-dynamic", AMPLE_SECONDS)
    by_name = {op.name: loss for op, loss in losses.items()}
    assert by_name["padded"] == 0 < by_name["real"]


def test_an_old_model_gets_constant_weights_and_an_opset_with_channel_scales():
    original = Network().write("onnx")
    model = onnx.load(original)
    model.ir_version, model.opset_import[0].version = 3, 9
    del model.opset_import[1]
    for tensor in model.graph.initializer:
        model.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, 1, tensor.dims))
    Path("user").mkdir()
    onnx.save(model, "user/old.onnx", save_as_external_data=True, location="weights.bin")
    before = {file: file.read_bytes() for file in Path("user").iterdir()}

    maker = maker_of("user/old.onnx")
    assert [port.name for port in onnx.load("lossless.onnx").graph.input] == ["x"]
    for recipe in ("int8-ort", "int8-dynamic"):
        assert error(make(maker, recipe), original) < 0.03
    assert {file: file.read_bytes() for file in Path("user").iterdir()} == before


def test_a_rewrite_that_changes_the_outputs_is_left_out(monkeypatch):
    from src.host.variants import onnx_lossless

    def spoil(model, _):
        model.graph.node[2].op_type = "Abs"
        return model

    monkeypatch.setattr(onnx_lossless, "STEPS", {"spoil": spoil} | onnx_lossless.STEPS)
    original = Network().write("onnx")
    maker_of(original)
    assert error("lossless.onnx", original) < 1e-5
    assert onnxruntime.InferenceSession("lossless.onnx").get_inputs()[0].shape == [1, 8, 8, 3]


@pytest.mark.parametrize("form", FORMATS)
def test_a_quantised_model_has_only_the_lossless_recipe(form):
    maker = maker_of(Network().write(form))
    first = next(op for op in maker.graph.operators if op.weights)
    quantised = make(maker, "int8", {first.index})
    assert list(maker_of(quantised).recipes) == ["lossless"]


def test_a_cpu_that_saturates_gets_weights_of_seven_bits():
    original = Network().write("onnx")
    maker = maker_of(original, saturates=True)
    for recipe in ("int8", "int8-ort", "int8-dynamic"):
        tensors = onnx.load(path := make(maker, recipe)).graph.initializer
        weights = [onnx.numpy_helper.to_array(t) for t in tensors if t.data_type == t.INT8]
        assert max(np.abs(w.astype(int)).max() for w in weights) == 64
        assert error(path, original) < 0.04


def test_only_the_chosen_signature_is_quantised_though_the_names_repeat():
    random = np.random.default_rng(0)
    weights = random.normal(size=(32, 32)).astype(np.float32)
    writer = TfliteWriter()
    for signature in ("first", "second"):
        x, y = writer.tensor([1, 32], name="x"), writer.tensor([1, 32], name="y")
        operands = [x, writer.constant(weights), -1]
        writer.operator("FULLY_CONNECTED", operands, y, "FullyConnectedOptions")
        writer.end_graph([x], [y], signature)
    samples = [[row] for row in random.normal(size=(8, 1, 32)).astype(np.float32)]
    maker = maker_of(models.save(writer), samples, subgraph=1)
    narrow = Interpreter(str(make(maker, "int8-io")))
    ports = [narrow.get_signature_runner(name).get_input_details() for name in ("first", "second")]
    assert [port["x"]["dtype"] for port in ports] == [np.float32, np.int8]
    interpreter = Interpreter(str(make(maker, "int8")))
    (x,) = samples[0]
    first, second = (
        np.abs(interpreter.get_signature_runner(name)(x=x)["y"] - x @ weights.T).max()
        for name in ("first", "second")
    )
    assert first < 1e-4 < second < 0.3


def test_an_lstm_is_quantised_dynamically():
    random = np.random.default_rng(0)
    w, r = random.normal(0, 0.2, (2, 1, 128, 32)).astype(np.float32)
    graph = "(float[5,1,32] x) => (float[5,1,1,32] y) { y = LSTM<hidden_size=32>(x, w, r) }"
    original = models.onnx_model(graph, w=w, r=r)
    samples = [[x] for x in random.normal(size=(4, 5, 1, 32)).astype(np.float32)]
    maker = maker_of(original, samples)
    assert list(maker.recipes) == ["lossless", "int8-dynamic", "f16"]
    assert 1e-4 < error(make(maker, "int8-dynamic"), original, samples) < 0.05


def test_an_operator_stays_in_float_though_its_name_extends_anothers():
    """Converters join the names of what they fuse with semicolons."""
    random = np.random.default_rng(0)
    writer = TfliteWriter()
    x = value = writer.tensor([1, 32], name="x")
    for name in ("dense", "dense;bias"):
        operands = [value, writer.constant(random.normal(size=(32, 32)).astype(np.float32)), -1]
        value = writer.tensor([1, 32], name=name)
        writer.operator("FULLY_CONNECTED", operands, value, "FullyConnectedOptions")
    writer.end_graph([x], [value])
    maker = maker_of(models.save(writer), [[np.ones((1, 32), np.float32)]])
    tensors = Interpreter(str(make(maker, "int8-dynamic", {1}))).get_tensor_details()
    assert [t["dtype"] for t in tensors if t["shape"][0] == 32] == [np.int8, np.float32]


def test_a_kernel_that_ignores_flat_pictures_still_does_when_rounded():
    kernels = np.random.default_rng(0).normal(size=(8, 3, 5, 5)).astype(np.float32)
    kernels -= kernels.mean(axis=(2, 3), keepdims=True)
    graph = "(float[1,3,8,8] x) => (float[1,8,4,4] y) { y = Conv(x, w) }"
    flat = np.full((1, 3, 8, 8), 255, np.float32)
    maker = maker_of(models.onnx_model(graph, w=kernels), [[flat], [0 * flat]])
    assert np.abs(first_outputs(make(maker, "int8"), [[flat]])).max() < 0.01
