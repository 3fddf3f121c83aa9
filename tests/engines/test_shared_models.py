"""Published models. These run wherever the folder ../shared/models exists."""

import random
import re

import pytest

from tests.support.model_files import as_ort
from tests.support.product import SHARED_MODELS, nnlap, refusal, run
from tests.support.published import MODELS, loads_in_python, with_shape

pytestmark = pytest.mark.skipif(not SHARED_MODELS.is_dir(), reason="there is no ../shared/models")

# Their engine's own Python interface refuses these too.
REFUSED = {
    "person_detect_int8.tflite": "DEPTHWISE_CONV_2D",
    "posenet_decoder_uint8.tflite": "PosenetDecoderOp",
    "sentencepiece_embedder.tflite": "TFSentencepieceTokenizeOp",
}
# A cut has fixed shapes, at which ONNX Runtime refuses the branch that is not taken.
UNCUT = {"silero_vad.onnx"}
ONLY_ONE_BACKEND = {"selfie_segmentation_fp16.tflite"}


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.name)
def test_each_runs_with_no_false_alarm_or_names_the_cause(model):
    assert nnlap("inspect", model).stdout
    outcome = nnlap("run", *with_shape(model), "--runs", 2, "--warmup=0", "--json=-", status=None)
    if model.name in REFUSED:
        assert not loads_in_python(model)
        assert outcome.status == 3
        assert REFUSED[model.name] in outcome.result["hint"]
    else:
        assert outcome.status == 0, outcome.stderr
        verdict = "unchecked" if model.name in ONLY_ONE_BACKEND else "pass"
        assert outcome.result["check"]["status"] == verdict


@pytest.mark.parametrize("executor", ["linear", "parallel"])
@pytest.mark.parametrize(
    "model", [m for m in MODELS if m.name not in {*REFUSED, *UNCUT}], ids=lambda path: path.name
)
def test_random_cuts_pass_the_check(model, executor):
    count = int(re.search(r"has (\d+)", refusal(model, "--place", "99999=openvino"))[1])
    draw = random.Random(f"{model.name} {executor}")
    other = "ort,threads=2" if model.suffix == ".onnx" else "litert,threads=2"
    rules = [f"--place={draw.randrange(count)}={other}" for _ in range(6)]
    arguments = [*rules, "--executor", executor, "--runs", 1, "--warmup", 0, "--json", "-"]
    check = nnlap("run", *with_shape(model), *arguments).result["check"]
    assert check["status"] == ("unchecked" if model.name in ONLY_ONE_BACKEND else "pass")
    assert "pass" in {output["status"] for output in check["outputs"]}


@pytest.mark.parametrize("seed", range(16))
def test_a_quantised_classifier_near_a_tie_raises_no_alarm(seed):
    model = SHARED_MODELS / "tflite/mlperf_tiny_resnet8_int8.tflite"
    assert run(model, "--seed", seed)["check"]["status"] == "pass"


@pytest.mark.parametrize("name", ["two_tflites", "while_dynamic"])
@pytest.mark.parametrize("backend", ["onert", "litert"])
def test_packages_match_their_published_outputs(name, backend):
    assert run(SHARED_MODELS / "nnpackage" / name, "-b", backend)["expect"]["status"] == "pass"


# The loop runs only while its counter is 10, and onert cannot repeat a loop of no iterations. That
# counter is its one output, so no input that can be tried moves it.
@pytest.mark.parametrize(
    ("model", "status"),
    [(["conv_from_onnx.circle"], "pass"), (["while_000.circle", "-i", "0=10"], "unchecked")],
)
def test_circle_agrees_between_onert_and_litert(model, status):
    check = run(SHARED_MODELS / "nnpackage" / model[0], *model[1:], "-b", "onert")["check"]
    assert (check["status"], check["against"]) == (status, "litert:builtin")
    assert check["outputs"][0]["relative_error"] < 1e-5


def test_a_streaming_model_keeps_its_state():
    model = SHARED_MODELS / "onnx/silero_vad.onnx"
    result = run(model, "--shape", "input=1x576", "--feed", "stateN=state")
    assert (result["sequence"]["grows"], result["check"]["status"]) == (False, "pass")


def test_an_engine_that_leaves_outputs_empty_is_no_reference():
    model = as_ort(SHARED_MODELS / "onnx/tiny_gpt2_past.onnx")
    assert run(model, status=None)["check"]["status"] == "unchecked"


def test_a_decoders_cache_grows():
    model = SHARED_MODELS / "onnx/tiny_gpt2_past.onnx"
    cache = "present_0=2x1x4x9x8xf32"  # One token to start with, and eight steps.
    result = run(
        model, "--feed", "present_*=past_*", "--steps", 8, "--expect", cache, "--atol", 1e9
    )
    assert result["sequence"]["grows"]
