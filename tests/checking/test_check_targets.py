"""A quick part of the check's benchmarks, wherever the folder ../shared/models exists."""

import random

import pytest

from bench import checks
from bench.trained import MODELS
from tests.support.product import SHARED_MODELS, run

pytestmark = [
    pytest.mark.published,
    pytest.mark.skipif(not SHARED_MODELS.is_dir(), reason="there is no ../shared/models"),
]

HARDEST = [m for m in MODELS if m.path.stem.startswith(("ssd", "movenet", "mlperf_tiny_vww_int8"))]
OTHERS = [m for m in MODELS if m not in HARDEST and not m.path.stem.startswith("mosaic")]
each_model = pytest.mark.parametrize(
    "model", HARDEST + random.Random(0).sample(OTHERS, 5), ids=lambda model: model.path.stem
)


@each_model
def test_every_harmful_mutant_differs(model):
    count = checks.Count()
    checks.try_mutants(model, count)
    assert set(count.statuses) - {"harmless"} == {"differs"}, count.notable


@each_model
def test_a_right_backend_passes(model):
    count = checks.Count()
    for backend in ["ort"] if model.is_onnx else ["litert:xnnpack", "litert:reference"]:
        checks.try_backend(model, backend, 1, count)
    assert set(count.statuses) == {"pass"}, count.notable


def test_a_pass_through_a_tie_rests_on_a_dozen_probes_however_slow_the_reference():
    check = run(SHARED_MODELS / "more/tflite/movenet_lightning_int8.tflite")["check"]
    assert (check["status"], "ARG_MAX" in check["outputs"][0]["through"]) == ("pass", True)
    assert check["probes"] >= 12
