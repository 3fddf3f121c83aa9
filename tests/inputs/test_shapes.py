"""Free dimensions, sweeps, signatures, and state that is fed back."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, nnlap, refusal, run, warning_codes

FREE = [("tflite", b) for b in ("litert", "openvino", "onert")] + [
    ("onnx", b) for b in ("ort", "openvino")
]


def doubling(extension):
    if extension == "tflite":
        return models.scaling(shape=(-1, 2))
    return models.onnx_model("(float[batch,2] x) => (float[batch,2] y) { y = Add(x, x) }")


def rows(*arguments, **options):
    return nnlap("run", *arguments, *BRIEFLY, "--json", "-", **options).document["results"]


def test_an_assumed_dimension_is_said_in_the_headline():
    outcome = nnlap("run", doubling("onnx"), *BRIEFLY)
    assert "input 1x2 (free dimensions assumed to be 1)" in outcome.stdout.splitlines()[0]
    assert "--dim batch=" in outcome.stderr


@pytest.mark.parametrize(
    "flag", [["--dim", "batch=3"], ["--shape", "x=3x2"], ["--shape", "0=[3,2]"]]
)
def test_a_dimension_can_be_set(flag):
    result = run(doubling("onnx"), *flag)
    assert result["outputs"][0]["shape"] == [3, 2]
    assert "assumed_dimension" not in warning_codes(result)


@pytest.mark.parametrize(("extension", "backend"), FREE)
@pytest.mark.parametrize("reshape", [[], ["--reshape"]])
def test_a_files_shape_sets_the_input_before_or_after_preparing(extension, backend, reshape):
    data = ["-i", "3x2xf32=1 2 3 4 5 6", "--expect", "3x2xf32=2 4 6 8 10 12"]
    result = run(*reshape, doubling(extension), "-b", backend, *data)
    assert (result["expect"]["status"], result["reshaped"]) == ("pass", bool(reshape))


@pytest.mark.parametrize(("extension", "backend"), FREE)
def test_one_shape_to_prepare_and_another_to_run(extension, backend):
    result = run(doubling(extension), "-b", backend, "--shape", "2x2", "--reshape", "x=5x2")
    assert (result["outputs"][0]["shape"], result["check"]["status"]) == ([5, 2], "pass")


@pytest.mark.parametrize("flag", [["--dim", "batch=1/4"], ["--shape", "1x2", "--shape", "4x2"]])
def test_several_shapes_give_a_row_each(flag):
    assert [row["outputs"][0]["shape"] for row in rows(doubling("onnx"), *flag)] == [[1, 2], [4, 2]]
    table = nnlap("run", doubling("onnx"), *flag, *BRIEFLY).stdout.splitlines()
    assert [line.split()[0] for line in table[2:5]] == ["Input", "1x2", "4x2"]


def test_a_row_that_fails_does_not_cost_the_others():
    model = models.onnx_model(
        "(float[n] x) => (float[?,2] y) { y = Reshape(x, pairs) }", pairs=np.array([-1, 2])
    )
    assert [row["status"] for row in rows(model, "--dim", "n=3/4", status=3)] == ["failed", "ok"]


@pytest.mark.parametrize(
    ("flag", "named"),
    [
        (["--shape", "x=3x3"], "needs shape <batch>x2, but got 3x3"),
        (["--shape", "z=3x2"], "'x'"),
        (["--shape", "3xtwo"], "3xtwo"),
        (["--dim", "size=3"], "they have batch"),
        (["--dim", "batch=3", "-i", "2x2xf32=0"], "3x2"),
        (["--dim", "batch=1/2", "--dump", "y.npy"], "one shape only"),
        (["--dim", "batch=9000000000000000000"], "too many elements"),
    ],
)
def test_a_wrong_shape_is_named(flag, named):
    assert named in refusal(doubling("onnx"), *flag)


@pytest.mark.parametrize(("extension", "backend"), FREE)
def test_samples_of_several_shapes_are_flagged(extension, backend):
    for folder, factor in [("in", 1), ("out", 2)]:
        Path(folder).mkdir()
        for batch in (1, 3, 2):
            np.save(f"{folder}/{batch % 3}.npy", np.full((batch, 2), batch * factor, np.float32))
    result = run(doubling(extension), "-b", backend, "-i", "@in", "--expect", "@out")
    assert result["expect"]["samples"] == 3
    assert "mixed_shapes" in warning_codes(result)


def test_a_signature_is_chosen_by_name():
    writer = models.TfliteWriter()
    models.add_scaling_graph(writer, 2, signature="twice")
    models.add_scaling_graph(writer, 3, signature="thrice")
    model = models.save(writer)
    first = run(model, "-i", "1 2", "--expect", "2 4")
    assert first["model"]["signature"] == "twice"
    assert "thrice" in first["notes"][0]
    run(model, "--signature", "thrice", "-i", "1 2", "--expect", "3 6")
    assert "twice, thrice" in refusal(model, "--signature", "once")


@pytest.mark.parametrize("backend", ["litert", "openvino", "onert"])
def test_a_fed_output_carries_state(backend):
    data = ["-i", "1 2", "--feed", "y=x", "--steps", 5, "--expect", "32 64"]
    sequence = run(models.scaling(), "-b", backend, *data)["sequence"]
    assert (sequence["steps"], sequence["grows"], len(sequence["step_median_ms"])) == (5, False, 5)


@pytest.mark.parametrize("backend", ["ort", "openvino"])
def test_a_cache_grows_and_its_mask_follows(backend):
    model = models.onnx_model(
        """(float[seq] token, float[past_seq] past_0, float[total_seq] attention_mask)
           => (float[total_seq] present_0) {
             joined = Concat<axis = 0>(past_0, token)
             present_0 = Mul(joined, attention_mask) }"""
    )
    data = ["-i", "token=1xf32=7", "--dim", "past_seq=0", "--expect", "4xf32=7"]
    result = run(model, "-b", backend, "--feed", "present_*=past_*", "--steps", 4, *data)
    assert result["sequence"]["grows"]
    assert result["expect"]["status"] == "pass"


def decoder():
    """As in a merged decoder, the encoder's cache comes back empty."""
    return models.onnx_model(
        """(int64[1,seq] ids, float[1,past] past_own, float[1,frames] past_heard)
           => (float[1,?] y, float[1,?] present_own, float[?,?] present_heard) {
             words = Gather(table, ids)
             present_own = Concat<axis = 1>(past_own, words)
             present_heard = Identity(nothing)
             y = Neg(past_heard) }""",
        table=np.ones(9, np.float32),
        nothing=np.ones((0, 1), np.float32),
    )


def test_an_input_whose_output_comes_back_empty_keeps_its_value():
    data = ["-i", "past_heard=1x3xf32=1 2 3", "--expect", "y=1x3xf32=-1 -2 -3", "--dim", "past=0"]
    result = run(decoder(), "--dim", "seq=1", "--feed", "present_*=past_*", "--steps", 4, *data)
    assert (result["sequence"]["grows"], result["expect"]["status"]) == (True, "pass")
    assert "not_decoding" not in warning_codes(result)


def test_feeding_all_the_tokens_again_is_not_called_decoding():
    flags = ["--dim", "seq=16", "--dim", "past=0", "--feed", "present_*=past_*", "--steps", 4]
    outcome = nnlap("run", decoder(), *flags, *BRIEFLY)
    assert "not decoding" in outcome.stdout.splitlines()[0]
    assert "each step feeds all 16 tokens of input 'ids' again" in outcome.stderr
    assert "for one token a step, give --dim seq=1" in outcome.stderr


@pytest.mark.parametrize(
    ("batch", "flags"),
    [("0", []), ("n", ["--dim", "n=0"]), ("?", ["--shape", "x=0x2"]), ("n", ["-i", "x=0x2xf32"])],
)
def test_a_batch_of_nothing_is_refused(batch, flags):
    model = models.onnx_model(
        f"""(float[{batch},2] x, float[2] bias) => (float y)
            {{ h = MatMul(x, w) s = Add(h, bias) y = ReduceSum<keepdims = 0>(s) }}""",
        w=np.ones((2, 2), np.float32),
    )
    assert "input 'x' has the shape 0x2, which is empty" in refusal(model, *flags)


def test_a_batch_of_nothing_does_not_stop_a_sweep():
    swept = rows(doubling("onnx"), "--dim", "batch=0/1", status=None)
    assert [row["status"] for row in swept] == ["failed", "ok"]


def test_a_tflite_batch_of_nothing_is_refused():
    assert "would compute nothing" in refusal(doubling("tflite"), "--shape", "0x2")


def test_a_feed_that_cannot_work_is_named():
    model = models.onnx_model("(float[2] x) => (float[4] y) { y = Concat<axis = 0>(x, x) }")
    assert "needs" in refusal(model, "--feed", "y=x")
    assert "'y'" in refusal(model, "--feed", "z=x")
    assert "--feed" in refusal(model, "--steps", 3)


def test_reshape_needs_no_value():
    assert run(doubling("onnx"), "--reshape")["reshaped"]
