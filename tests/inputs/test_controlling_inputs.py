"""Inputs get their values from what they control in the graph. Few have a telling name here."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support import models
from tests.support.controlled import headline, int32s, made, model_of
from tests.support.product import BRIEFLY, nnlap, run, warning_codes

STEPS = "shape = Shape(x) steps = Gather(shape, one) ruler = Range(zero, steps, one)"
MASKED = "column = Unsqueeze(n, second) kept = Less(ruler, column) y = Where(kept, x, half)"


def recurrent():
    return model_of(
        "float[T,B,4] x, int32[B] n",
        'y = GRU<hidden_size = 2>(x, w, r, "", n)',
        w=np.ones((1, 6, 4), np.float32) / 9,
        r=np.ones((1, 6, 2), np.float32) / 9,
    )


LENGTHS = {
    "compared with a range": f"{STEPS} {MASKED}",
    "subsampled first": """pooled = Slice(x, first, end, second, stride) shape = Shape(pooled)
        steps = Gather(shape, one) ruler = Range(zero, steps, one)
        less = Sub(n, one) halved = Div(less, two) m = Add(halved, one)
        column = Unsqueeze(m, second) kept = Less(ruler, column) y = Where(kept, pooled, half)""",
    "the range ends at the longest": f"""longest = ReduceMax<keepdims = 0>(n)
        ruler = Range(zero, longest, one) {MASKED}""",
    "the range was folded": f"ruler = Identity(folded) {MASKED}",
    "a slice's end": "longest = ReduceMax(n) y = Slice(x, first, longest, second)",
    "sorted first, as for packing": f"""rows = Shape(n) m, order = TopK(n, rows)
        {STEPS} {MASKED.replace("(n,", "(m,")}""",
    "only its remainder is used": f"m = Mod(n, end) {STEPS} {MASKED.replace('(n,', '(m,')}",
    "and its remainder ends another slice": f"""{STEPS} {MASKED.replace("y =", "z =")}
        odd = Mod(n, two) most = ReduceMax(odd) pad = Slice(ones, first, most)
        sum = ReduceSum(pad) y = Add(z, sum)""",
    "reversed": "y = ReverseSequence<batch_axis = 0, time_axis = 1>(x, n)",
    "and the last step's index": f"""{STEPS} {MASKED.replace("y =", "z =")}
        last = Sub(column, one) y = GatherElements<axis = 1>(z, last)""",
    "in a branch": f"""yes = Constant<value = bool {{1}}>()
        y = If(yes) <then_branch = a () => (float[] z) {{ {STEPS} {MASKED.replace("y =", "z =")} }},
                     else_branch = b () => (float[] w) {{ w = Identity(x) }}>""",
}


@pytest.mark.parametrize("way", LENGTHS)
def test_a_length_is_that_of_its_sequence(way):
    weights = {"end": np.array([9999]), "stride": np.array([2]), "folded": np.arange(40)}
    model = model_of("float[B,T] x, int64[B] n", LENGTHS[way], **weights)
    result, inputs = made(model, "--dim", "B=3", "--dim", "T=40")
    assert inputs["n"].tolist() == [40] * 3
    assert not warning_codes(result) & {"assumed_value", "data_dependent"}


def test_each_length_finds_its_own_sequence():
    masks = " ".join(
        f"""m{s} = ReduceMax<keepdims = 0>(n{s}) r{s} = Range(zero, m{s}, one)
            k{s} = Less(r{s}, n{s}) y{s} = Where(k{s}, x{s}, half)"""
        for s in "ab"
    )
    model = model_of(
        "float[1,50,20] xa, float[1,70] xb, int64[1] nb, int64[1] na",
        masks,
        "float[] ya, float[] yb",
    )
    _, inputs = made(model)
    assert (inputs["na"].item(), inputs["nb"].item()) == (20, 70)


def test_a_subsampled_length_is_not_taken_for_the_features():
    model = model_of(
        "float[1,80,T] x, int64[1] n",
        """few = Conv<strides = [4], pads = [2, 2]>(x, w) shape = Shape(few)
           steps = Gather(shape, two) ruler = Range(zero, steps, one)
           less = Sub(n, one) quarter = Div(less, four) m = Add(quarter, one)
           kept = Less(ruler, m) y = Where(kept, few, half)""",
        w=np.ones((1, 80, 5), np.float32),
        four=np.array(4),
    )
    assert made(model, "--dim", "T=83")[1]["n"].item() == 83


def test_a_name_tells_a_length_where_the_graph_does_not():
    model = model_of("float[1,T] x, int64[1] x_len", "real = Cast<to = 1>(x_len) y = Div(x, real)")
    assert made(model, "--dim", "T=40")[1]["x_len"].item() == 40


def test_each_bound_of_a_crop_takes_its_own_axis():
    model = model_of(
        "float[30,70] x, float[1,2] n",
        """whole = Cast<to = 7>(n) row = Gather(whole, zero) h, w = Split<num_outputs = 2>(row)
           band = Slice(x, first, w, second) y = Slice(band, first, h, first)""",
    )
    assert made(model)[1]["n"].tolist() == [[30, 70]]


def test_a_length_follows_each_given_sample(tmp_path):
    (tmp_path / "given").mkdir()
    for sample, steps in enumerate([9, 5, 7, 3, 8, 2]):
        np.save(f"given/{sample}.npy", np.ones((steps, 2, 4), np.float32))
    result = run(recurrent(), "-i", "x=@given", "--dump-inputs", "made/")
    lengths = [np.load(f"made/sample_{i}.npz")["n"].tolist() for i in range(6)]
    assert lengths == [[steps] * 2 for steps in [9, 5, 7, 3, 8, 2]]
    assert result["check"]["status"] == "pass"


def test_the_lengths_of_grouped_attention_follow_its_cache():
    model = models.onnx_model(
        """(float[1,1,16] q, float[1,1,past,8] k0, float[1,1,past,8] v0, float[1,1,8] k,
            int32[1] a, int32 b) => (float[] y, float[1,1,?,8] k1, float[1,1,?,8] v1) {
             y, k1, v1 = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1>(
               q, k, k, k0, v0, a, b) }"""
    )
    loaded = onnx.load(model)
    loaded.opset_import.add(domain="com.microsoft", version=1)
    onnx.save(loaded, model)
    feeds = ["--feed", "k1=k0", "--feed", "v1=v0", "--steps", 3]
    run(model, "--dim", "past=30", *feeds, "--no-check", "--dump-inputs", "made/")
    steps = [np.load(f"made/sample_{i}.npz") for i in range(3)]
    assert [(s["a"].item(), s["b"].item()) for s in steps] == [(30, 31), (31, 32), (32, 33)]


def test_a_tflite_length_is_that_of_its_sequence():
    writer = models.TfliteWriter()
    x, n = writer.tensor([1, -1], name="x"), writer.tensor([1], np.int32, "n")
    shape = writer.operator("SHAPE", [x], writer.tensor([2], np.int32), "ShapeOptions", outType=2)
    steps = writer.operator(
        "STRIDED_SLICE",
        [shape, int32s(writer, 1), int32s(writer, 2), int32s(writer, 1)],
        writer.tensor([], np.int32),
        "StridedSliceOptions",
        shrinkAxisMask=1,
    )
    start, step = (writer.constant(np.array(v, np.int32)) for v in (0, 1))
    ruler = writer.operator("RANGE", [start, steps, step], writer.tensor([-1], np.int32))
    kept = writer.operator("LESS", [ruler, n], writer.tensor([-1], np.bool_))
    mask = writer.operator("CAST", [kept], writer.tensor([-1]))
    y = writer.operator("MUL", [x, mask], writer.tensor([1, -1]), "MulOptions")
    writer.end_graph([x, n], [y])
    assert made(models.save(writer), "--shape", "x=1x33")[1]["n"].item() == 33


IMAGE = "float[1,2,8,8] x"
RESIZED = 'all = Concat<axis = 0>(lead, sides) y = Resize(x, "", "", all)'
SETTINGS = {
    "a size": (
        f"{IMAGE}, int64[2] v",
        f"sides = Identity(v) {RESIZED}",
        "512,512",
        [1, 2, 512, 512],
    ),
    "a size in floats": (
        f"{IMAGE}, float[2] v",
        f"sides = Cast<to = 7>(v) {RESIZED}",
        "512,512",
        [1, 2, 512, 512],
    ),
    "a whole shape": (f"{IMAGE}, int64[4] v", 'y = Resize(x, "", "", v)', "1,2,512,512", None),
    "a size that must fit": (
        f"{IMAGE}, int64[2] v",
        f"""sides = Identity(v) {RESIZED.replace("y =", "large =")} y = Add(large, skip)""",
        "16,16",
        [1, 2, 16, 16],
    ),
    "a size that must fit a concatenation": (
        f"{IMAGE}, int64[2] v",
        f"""sides = Identity(v) {RESIZED.replace("y =", "large =")}
            y = Concat<axis = 1>(large, skip)""",
        "16,16",
        [1, 4, 16, 16],
    ),
    "a ratio": (
        f"{IMAGE}, float[1] v",
        'all = Concat<axis = 0>(ones, v, v) y = Resize(x, "", all)',
        "1",
        [1, 2, 8, 8],
    ),
    "a ratio of the shape": (
        f"{IMAGE}, float v",
        f"""own = Shape<start = 2>(x) real = Cast<to = 1>(own) scaled = Mul(real, v)
            sides = Cast<to = 7>(scaled) {RESIZED}""",
        "1",
        [1, 2, 8, 8],
    ),
    "a shape for the same elements": (
        "float[1,49,2] x, int64[2] v",
        "all = Concat<axis = 0>(lead, v) y = Reshape(x, all)",
        "7,7",
        [1, 2, 7, 7],
    ),
    "the best few": ("float[99] x, int64[1] v", "y, at = TopK(x, v)", "10", [10]),
    "the best of fewer": ("float[6] x, int64[1] v", "y, at = TopK(x, v)", "6", [6]),
    "a threshold": (
        "float[99] x, float v",
        "kept = Greater(x, v) y = Compress(x, kept)",
        "0.5",
        None,
    ),
    "a threshold that is subtracted": (
        "float[99] x, float v",
        "margin = Sub(x, v) kept = Relu(margin) at = NonZero(kept) y = Gather(x, at)",
        "0.5",
        None,
    ),
    "a count of turns": (
        "float[3] x, int64 v",
        """y = Loop(v, "", x) <body = b (int64 i, bool go, float[3] s) => (bool on, float[3] t)
           { on = Identity(go) t = Sin(s) }>""",
        "16",
        [3],
    ),
    "an offset": (
        "float[20,2] x, int64[1] v",
        "end = Add(v, second) y = Slice(x, v, end)",
        "0",
        [1, 2],
    ),
}


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_setting_has_one_likely_value(kind):
    inputs, body, value, shape = SETTINGS[kind]
    weights = {"lead": np.array([1, 2]), "skip": np.ones((1, 2, 16, 16), np.float32)}
    model = model_of(inputs, body, **weights)
    result = run(model, "--no-check", "--seed", 5, "--dump-inputs", "made/")
    assert result["inputs"][1]["assumed"] == value
    assert shape in (None, result["outputs"][0]["shape"])
    for sample in range(result["input_samples"]):
        stored = np.load(f"made/sample_{sample}.npz")["v"].ravel().tolist()
        assert stored == [float(number) for number in value.split(",")]


def test_the_headline_names_a_setting_with_its_flag():
    model = model_of(*SETTINGS["a size in floats"][:2], lead=np.array([1, 2]))
    outcome = nnlap("run", model, *BRIEFLY, "--json", "result.json")
    assert outcome.stdout.splitlines()[0].endswith("(assuming --input v=512,512)")
    assert "Check      pass" in outcome.stdout
    nnlap("report", "result.json", "-o", "report.md")
    assert "v=512,512)" in Path("report.md").read_text()
    assert "assuming" not in headline(model, "--input", "v=512,512")


def test_a_tflite_size_is_followed_through_a_pack():
    writer = models.TfliteWriter()
    x = writer.tensor([1, 8, 8, 1], name="x")
    sides = [writer.tensor([], np.int32, name) for name in "ab"]
    size = writer.operator(
        "PACK", sides, writer.tensor([2], np.int32), "PackOptions", valuesCount=2
    )
    y = writer.operator(
        "RESIZE_BILINEAR", [x, size], writer.tensor([1, -1, -1, 1]), "ResizeBilinearOptions"
    )
    writer.end_graph([x, *sides], [y])
    assert "(assuming --input a=512 --input b=512)" in headline(models.save(writer))


def voice():
    """As a speech model does, it draws durations, stretches them, and makes that many samples."""
    return model_of(
        "int64[1,T] x, int64[1] n, float[3] v",
        f"""{STEPS} column = Unsqueeze(n, second) kept = Less(ruler, column)
            mask = Cast<to = 1>(kept) usual = Gather(table, x)
            noise = RandomNormalLike(usual) amount = Gather(v, two) jitter = Mul(noise, amount)
            logs = Add(usual, jitter) raw = Exp(logs) real = Mul(raw, mask)
            stretch = Gather(v, one) long = Mul(real, stretch) whole = Ceil(long)
            total = ReduceSum<keepdims = 0>(whole) frames = Cast<to = 7>(total)
            times = Range(zero, frames, one) y = Cast<to = 1>(times)""",
        table=np.ones(30, np.float32),
    )


def test_a_voice_says_all_its_phonemes_at_its_usual_speed():
    outcome = nnlap("run", voice(), "--dim", "T=100", *BRIEFLY, "--json", "-")
    result = outcome.result
    assert [each.get("assumed") for each in result["inputs"]] == [None, None, "1,1,0.3"]
    assert 250 < result["outputs"][0]["shape"][0] < 450
    assert "data_dependent" in warning_codes(result)
    assert result["check"]["status"] != "differs"


def test_a_factor_that_steers_nothing_is_data():
    result, inputs = made(model_of("float[9] x, float[1] v", "y = Mul(x, v)"))
    assert 0 < inputs["v"].item() < 1
    assert "assumed_value" not in warning_codes(result)


def test_a_sweep_shows_what_came_out():
    table = nnlap("run", recurrent(), "--dim", "T=3/8", "--dim", "B=1", *BRIEFLY).stdout
    cells = [line.split()[:2] for line in table.splitlines()[2:5]]
    assert cells == [["Input", "Output"], ["3x1x4", "3x1x1x2"], ["8x1x4", "8x1x1x2"]]
