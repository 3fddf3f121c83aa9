"""How many published models and operator cases run."""

from collections.abc import Iterator

from huggingface_hub import hf_hub_download

from bench.harness import Finding, measure
from tests.support import onnx_cases, published


def runs(*arguments: object) -> bool:
    try:
        return bool(measure(*arguments, "--runs", 3)["check"]["status"] != "differs")
    except RuntimeError:
        return False


def published_models() -> Iterator[Finding]:
    loaded = list(filter(published.loads_in_python, published.MODELS))
    refused = [model.name for model in loaded if not runs(*published.with_shape(model))]
    yield Finding("models that load in Python", f"{len(loaded)} of {len(published.MODELS)}")
    yield Finding(
        "those that run, with at most a shape",
        str(len(loaded) - len(refused)),
        "all",
        bool(loaded) and not refused,
    )
    for name in refused:
        yield Finding(name, "refused")

    minilm = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    result = measure(minilm, "--dim", "batch_size=1", "--dim", "sequence_length=384")
    check = result["check"]["status"]
    measured = f"{result['latency_ms']['median']:.0f} ms, check: {check}"
    yield Finding("all-MiniLM-L6-v2 at 384 tokens", measured, "runs", check == "pass")


def operator_cases() -> Iterator[Finding]:
    plain = list(filter(onnx_cases.has_plain_tensors, onnx_cases.CASES))
    in_python = list(filter(onnx_cases.passes_in_python, plain))
    ours = sum(not onnx_cases.complaint_of_nnlap(case) for case in in_python)
    yield Finding("cases with plain tensors", f"{len(plain)} of {len(onnx_cases.CASES)}")
    yield Finding("those that ONNX Runtime passes in Python", str(len(in_python)))
    yield Finding("those that pass through nnlap", str(ours), "all", ours == len(in_python))
