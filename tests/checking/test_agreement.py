"""What the check makes of outputs that hide a fault, or only seem to have one."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, FAULTY_LITERT, nnlap, refusal, run, warning_codes


def weights(*shape, seed=0, scale=1.0):
    return (scale * np.random.default_rng(seed).standard_normal(shape)).astype(np.float32)


def compared(*arguments):
    return nnlap("compare", *arguments, *BRIEFLY, "--json", "-").document["results"]


def check_of(reference, other, *flags):
    return compared(reference, other, *flags)[1]["check"]


def product(name, w):
    graph = f"(float[4,{len(w)}] x) => (float[4,{w.shape[1]}] y) {{ y = MatMul(x, w) }}"
    return models.onnx_model(graph, name, w=w)


def save_samples(samples):
    Path("samples").mkdir()
    for number, sample in enumerate(samples):
        np.savez(f"samples/{number}.npz", **sample)
    return ["-i", "@samples"]


@pytest.mark.parametrize("fault", ["zeros", "stale", "swapped", "idle"])
@pytest.mark.parametrize("given", [[], ["-i", "1x64xf32=1"]])
def test_a_faulty_backend_differs_even_on_one_flat_sample(fault, given):
    environment = {"FAULT": fault, "FAULT_FROM": "1"}
    result = run(models.scaling(shape=(1, 64)), "-b", FAULTY_LITERT, *given, env=environment)
    assert result["check"]["status"] == "differs"


@pytest.mark.parametrize("large", [1e3, 1e5, 1e7])
def test_large_channels_do_not_hide_small_ones(large):
    right = np.hstack([weights(32, 4, scale=large), weights(32, 12, seed=1, scale=0.1)])
    wrong = right.copy()
    wrong[:, 9] = 0
    pair = product("right.onnx", right), product("wrong.onnx", wrong)
    assert check_of(*pair)["status"] == "differs"
    if large == 1e3:
        assert check_of(*pair, "--tolerance", "1%")["status"] == "differs"


@pytest.mark.parametrize("low", [-1e4, -1e9, -3.4e38])
def test_masked_logits_do_not_hide_the_others(low):
    def masked(name, w):
        graph = """(float[8,16] x) => (float[8,16] y) {
            s = MatMul(x, w) y = Where(kept, s, low) }"""
        return models.onnx_model(graph, name, w=w, kept=weights(8, 16) > 0, low=np.float32(low))

    right = masked("right.onnx", weights(16, 16))
    check = check_of(right, masked("wrong.onnx", 1.02 * weights(16, 16)))
    assert check["status"] == "differs"
    assert check["outputs"][0]["relative_error"] == pytest.approx(0.02, rel=0.01)
    assert run(right, "-b", "openvino")["check"]["status"] == "pass"


def classifier(name, w, quantised=True):
    if not quantised:
        graph = "(float[4,64] x) => (float[4,200] y) { l = MatMul(x, w) y = Softmax(l) }"
        return models.onnx_model(graph, name, w=w)
    graph = """(float[4,64] x) => (float[4,200] y) {
        q = QuantizeLinear(x, step, zero) d = DequantizeLinear(q, step, zero)
        v = DequantizeLinear(w, scale) l = MatMul(d, v) y = Softmax(l) }"""
    stored = np.round(w / 0.004).clip(-127, 127).astype(np.int8)
    constants = {"step": np.float32(1 / 255), "zero": np.uint8(0), "scale": np.float32(0.004)}
    return models.onnx_model(graph, name, w=stored, **constants)


def test_a_quantised_model_passes_unless_its_weights_are_spoilt():
    w = weights(64, 200, scale=0.1)
    results = compared(
        classifier("float.onnx", w, quantised=False),
        classifier("good.onnx", w),
        classifier("zeroed.onnx", 0 * w),
        classifier("reversed.onnx", w[::-1]),
    )
    assert [r["check"]["status"] for r in results] == ["pass", "pass", "differs", "differs"]


def test_samples_that_are_much_alike_raise_no_alarm():
    w = weights(64, 200, scale=0.1)
    frame = np.abs(weights(4, 64, scale=0.2))
    given = save_samples({"x": frame + np.float32(i * 1e-4)} for i in range(8))
    exact = classifier("float.onnx", w, quantised=False)
    assert check_of(exact, classifier("good.onnx", w), *given)["status"] == "pass"
    assert check_of(exact, classifier("bad.onnx", w[::-1]), *given)["status"] == "differs"


def test_nan_never_passes_and_has_no_figures():
    broken = product("nan.onnx", np.full((8, 8), np.nan, np.float32))
    alone = run(broken)["check"]
    beside = check_of(product("right.onnx", weights(8, 8)), broken)
    assert (alone["status"], beside["status"]) == ("unchecked", "differs")
    assert "NaN" in alone["reason"]
    assert all("cosine" not in check["outputs"][0] for check in (alone, beside))


def test_every_given_sample_is_checked():
    model = models.onnx_model("(float[1] x) => (float[1] y) { y = Sqrt(x) }")
    other = models.onnx_model(
        "(float[1] x) => (float[1] y) { m = Min(x, top) y = Sqrt(m) }",
        "cut.onnx",
        top=np.float32(298),
    )
    given = save_samples({"x": np.float32([-1 if i == 250 else i])} for i in range(300))
    result = run(model, *given)
    assert result["check"]["samples"] == 300
    assert "nan" in warning_codes(result)
    (warning,) = (
        w for w in compared(model, other, *given)[1]["warnings"] if w["code"] == "differs"
    )
    assert "on sample 299" in warning["message"]


def test_a_check_that_runs_out_of_time_says_how_far_it_came():
    given = save_samples({"x": np.float32([[i, 1]])} for i in range(200))
    slow = {"FAULT": "slow"}
    result = run(models.scaling(), "-b", FAULTY_LITERT, *given, "--check-time", 0.1, env=slow)
    reached = result["check"]["samples"]
    assert 2 <= reached < 200
    assert any(f"reached {reached} of the 200" in note for note in result["notes"])


def test_padding_does_not_count():
    def encoder(name, padded, attended=1.0):
        graph = """(int64[1,12] ids, int64[1,12] attention_mask) => (float[1,12,8] y) {
            e = Gather(table, ids) m = Cast<to=9>(attention_mask) k = Unsqueeze(m, last)
            f = Where(k, attended, padded) y = Mul(e, f) }"""
        factors = {"padded": np.float32(padded), "attended": np.float32(attended)}
        return models.onnx_model(graph, name, table=weights(50, 8), last=np.int64([2]), **factors)

    ids = np.random.default_rng(0).integers(50, size=(6, 1, 12))
    masks = (np.arange(12) < np.arange(3, 9).reshape(6, 1, 1)).astype(np.int64)
    given = save_samples({"ids": i, "attention_mask": m} for i, m in zip(ids, masks, strict=True))
    results = compared(encoder("a.onnx", 1), encoder("b.onnx", -7), encoder("c.onnx", 1, 2), *given)
    assert [r["check"]["status"] for r in results] == ["pass", "pass", "differs"]
    assert results[1]["check"]["outputs"][0]["cosine"] == 1


def test_a_saturated_output_is_judged_by_other_inputs_or_by_inner_tensors():
    def saturated(name, w):
        graph = """(float[4,8] x) => (float[4,8] y) {
            l = MatMul(x, w) s = Sub(l, far) y = Relu(s) }"""
        return models.onnx_model(graph, name, w=w, far=np.float32(1e6))

    right = saturated("right.onnx", weights(8, 8))
    (output,) = run(right)["check"]["outputs"]
    assert (output["status"], output["through"]) == ("pass", "its inner tensors")
    assert check_of(right, saturated("wrong.onnx", -weights(8, 8)))["status"] == "differs"


def test_an_output_that_nothing_moves_is_unchecked():
    check = run(product("dead.onnx", np.zeros((8, 8), np.float32)))["check"]
    assert check["status"] == "unchecked"
    assert "moves too little" in check["reason"]


def test_tolerance_sets_the_limit():
    pair = product("a.onnx", weights(8, 8)), product("b.onnx", 1.02 * weights(8, 8))
    assert check_of(*pair)["status"] == "differs"
    assert check_of(*pair, "--tolerance", "3%")["status"] == "pass"
    assert check_of(*pair, "--tolerance", "0.01")["status"] == "differs"


@pytest.mark.parametrize("command", ["run", "profile"])
def test_tolerance_serves_every_command(command):
    model = models.onnx_model("(float[999] x) => (float[999] y) { t = Tanh(x) y = Erf(t) }")
    arguments = [command, model, "-b", "openvino", *BRIEFLY, "--json", "-"]
    assert nnlap(*arguments, "--tolerance", 1e-12).result["check"]["status"] == "differs"
    assert nnlap(*arguments, "--tolerance", 1e-3).result["check"]["status"] == "pass"


@pytest.mark.parametrize(
    "flags",
    [["--atol", 1], ["--rtol", 1], ["--check-time", 5], ["--tolerance", 1, "--no-check"]],
)
def test_a_flag_with_no_effect_is_refused(flags):
    assert flags[0] in refusal(models.identity(), *flags)
    assert flags[0] in nnlap("compare", models.identity(), *flags, status=2).stderr


def test_locate_follows_the_model_that_it_differs_from():
    def layers(name, second):
        graph = """(float[4,8] x) => (float[4,8] y) {
            a = MatMul(x, first) b = MatMul(a, second) y = Relu(b) }"""
        return models.onnx_model(graph, name, first=weights(8, 8), second=second)

    pair = layers("a.onnx", weights(8, 8, seed=1)), layers("b.onnx", weights(8, 8, seed=2))
    divergence = compared(*pair, "--locate")[1]["divergence"]
    assert (divergence["index"], divergence["name"]) == (1, "b")
    assert divergence["against"].startswith("a.onnx")


def test_a_pooled_output_is_not_taken_for_tokens():
    def pooled(name, kept):
        graph = """(int64[1,8] ids, int64[1,8] attention_mask) => (float[1,8] y) {
            e = Gather(table, ids) s = ReduceSum<keepdims=0>(e, one) y = Mul(s, kept) }"""
        return models.onnx_model(graph, name, table=weights(50, 8), one=np.int64([1]), kept=kept)

    mask = np.int64([[1, 1, 1, 0, 0, 0, 0, 0]])
    given = save_samples({"ids": i + np.arange(8)[None], "attention_mask": mask} for i in range(4))
    pair = pooled("a.onnx", np.ones(8, np.float32)), pooled("b.onnx", np.float32(mask[0]))
    assert check_of(*pair, *given)["status"] == "differs"


def test_a_constant_output_does_not_vouch_for_a_random_one():
    graph = """(float[8] x) => (float[8] y, int64[1] rate) {
        y = RandomNormalLike(x) rate = Identity(fixed) }"""
    assert run(models.onnx_model(graph, fixed=np.int64([8000])))["check"]["status"] == "unchecked"


def test_a_backend_that_goes_wrong_while_it_races_does_not_win():
    arguments = ["compare", models.scaling(shape=(1, 64)), "-b", "litert", "-b", FAULTY_LITERT]
    late = {"FAULT": "idle", "FAULT_FROM": "50"}
    document = nnlap(*arguments, "--runs", 12, "--warmup", 60, "--json", "-", env=late).document
    assert [r["check"]["status"] for r in document["results"]] == ["pass", "differs"]
    assert document["winner"] == 0


def test_it_says_when_two_models_were_not_compared():
    (note,) = compared(product("a.onnx", weights(8, 8)), product("b.onnx", weights(8, 7)))[1][
        "notes"
    ]
    assert "not compared" in note


def test_tolerance_holds_for_a_lone_sample():
    w = weights(64, 200, scale=0.1)
    pair = classifier("float.onnx", w, quantised=False), classifier("good.onnx", w)
    given = save_samples([{"x": np.abs(weights(4, 64, scale=0.2))}])
    error = check_of(*pair, *given)["outputs"][0]["relative_error"]
    assert check_of(*pair, *given, "--tolerance", 1.1 * error)["status"] == "pass"
    assert check_of(*pair, *given, "--tolerance", 0.9 * error)["status"] == "differs"


def test_locate_bisects_for_a_difference_that_needs_fusion():
    """OpenVINO folds the two sums into one that does not round, unless `high` is an output."""
    graph = """(float[4,8] x) => (float[4,8] y) {
        a = MatMul(x, w) b = Tanh(a) high = Add(b, up) low = Add(high, down)
        c = MatMul(low, w) d = Tanh(c) e = MatMul(d, w) f = Tanh(e) y = MatMul(f, w) }"""
    constants = {"up": np.float32([1e6]), "down": np.float32([-1e6])}
    model = models.onnx_model(graph, w=weights(8, 8, scale=0.4), **constants)
    divergence = compared(model, "-b", "ort", "-b", "openvino", "--locate")[1]["divergence"]
    assert (divergence.get("name"), divergence.get("only_when_fused")) == ("low", True)


def lookup_with_an_index_out_of_range(count, factors):
    """ONNX Runtime fails on sample 3. OpenVINO runs it, but squares integers in 32 bits."""
    graph = """(int64[1] row, int64[1] n) => (float[1,8] y, int64[1] square) {
        y = Gather(table, row) square = Mul(n, n) }"""
    given = save_samples(
        {"row": np.int64([99 if i == 3 else i]), "n": np.int64([factors.get(i, i)])}
        for i in range(count)
    )
    return run(models.onnx_model(graph, table=weights(50, 8)), "-b", "openvino", *given)


@pytest.mark.parametrize("count", [6, 40], ids=["one batch", "two batches"])
def test_a_sample_that_the_reference_cannot_run_is_not_claimed(count):
    check = lookup_with_an_index_out_of_range(count, {})["check"]
    assert (check["status"], check.get("samples")) == ("unchecked", count - 1)
    assert f"1 of {count} samples could not be judged, the first being sample 3" in check["reason"]


def test_a_sample_that_the_reference_cannot_run_hides_no_fault_in_its_batch():
    result = lookup_with_an_index_out_of_range(40, {5: 90001})
    assert (result["check"]["status"], result["check"]["samples"]) == ("differs", 39)
    (warning,) = (w for w in result["warnings"] if w["code"] == "differs")
    assert "on sample 5" in warning["message"]


def test_a_difference_on_a_probe_has_that_probes_figures():
    graph = "(float[4,16] x) => (float[4,16] y) { y = Mul(x, factor) }"
    pair = (models.onnx_model(graph, f"{n}.onnx", factor=np.float32(n)) for n in (2, 3))
    (output,) = check_of(*pair, "-i", "0")["outputs"]
    assert output["status"] == "differs"
    assert output["max_error"] > 0.5
    assert output["relative_error"] == pytest.approx(0.5, rel=1e-3)
