"""Rewrites an ONNX model without changing what it computes."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import onnx
import onnx.version_converter
import onnxruntime

from .errors import are_equal
from .job import Job
from .onnx_running import Level, options_at, runner

PER_CHANNEL_OPSET = 13  # The first in which a weight can have a scale for each channel.

Step = Callable[[onnx.ModelProto, Job], onnx.ModelProto]


def write(job: Job, path: Path) -> list[str]:
    """A step that fails, or that changes the outputs, is left out."""
    original = onnx.load(job.model.resolve(), format="protobuf")
    exact = runner(original, job.inputs, level=Level.ORT_ENABLE_EXTENDED)
    is_random = not are_equal(exact, exact, job.samples[:1])

    def attempt(model: onnx.ModelProto, steps: dict[str, Step]) -> onnx.ModelProto | None:
        changed = onnx.ModelProto()
        changed.CopyFrom(model)
        try:
            for step in steps.values():
                changed = step(changed, job)
            run = runner(changed, job.inputs, level=Level.ORT_ENABLE_EXTENDED)
            return changed if is_random or are_equal(run, exact, job.samples) else None
        except Exception:
            return None

    model, calls = attempt(original, STEPS), list(STEPS)
    if model is None:
        model, calls = original, []
        for call, step in STEPS.items():
            if (changed := attempt(model, {call: step})) is not None:
                model = changed
                calls.append(call)
    name_nodes(model.graph)
    path.write_bytes(model.SerializeToString())
    return calls


def fix_inputs(model: onnx.ModelProto, job: Job) -> onnx.ModelProto:
    """An engine cannot fold or pack a weight that is listed as an input."""
    graph = model.graph
    ports = [port for port in graph.input if port.name in job.inputs]
    del graph.input[:]
    graph.input.extend(ports)
    model.ir_version = max(model.ir_version, 7)
    shapes = dict(zip(job.inputs, job.shapes, strict=True))
    for port in graph.input:
        if (shape := shapes[port.name]) is not None and port.type.HasField("tensor_type"):
            element = port.type.tensor_type.elem_type
            port.type.CopyFrom(onnx.helper.make_tensor_type_proto(element, shape))
    del graph.value_info[:]
    return model


def raise_opset(model: onnx.ModelProto, _: Job) -> onnx.ModelProto:
    if opset_of(model) >= PER_CHANNEL_OPSET:
        return model
    return onnx.version_converter.convert_version(model, PER_CHANNEL_OPSET)


def opset_of(model: onnx.ModelProto) -> int:
    return max((s.version for s in model.opset_import if s.domain in ("", "ai.onnx")), default=0)


def fold(model: onnx.ModelProto, _: Job) -> onnx.ModelProto:
    """The basic level writes only standard operators."""
    with tempfile.TemporaryDirectory() as folder:
        options = options_at(Level.ORT_ENABLE_BASIC)
        options.optimized_model_filepath = f"{folder}/folded.onnx"
        options.add_session_config_entry("session.disable_prepacking", "1")
        onnxruntime.InferenceSession(
            model.SerializeToString(),
            options,
            ["CPUExecutionProvider"],
            # Its reshapes would hide a transformer's patterns from the engines.
            disabled_optimizers=["MatMulAddFusion"],
        )
        folded = onnx.load(options.optimized_model_filepath)
    domains = {opset.domain for opset in model.opset_import}
    if any(node.domain not in domains | {""} for node in folded.graph.node):
        raise ValueError("it would need another operator set")
    del folded.opset_import[:]
    folded.opset_import.extend(model.opset_import)
    return folded


def infer_shapes(model: onnx.ModelProto, _: Job) -> onnx.ModelProto:
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def name_nodes(graph: onnx.GraphProto) -> None:
    """The tools choose nodes by name."""
    taken = {""}
    for node in graph.node:
        name = node.name or next(iter(node.output), node.op_type)
        while name in taken:
            name += "'"
        node.name = name
        taken.add(name)


STEPS: dict[str, Step] = {
    "fix the inputs' shapes, and make weights constant": fix_inputs,
    f"onnx.version_converter.convert_version, to at least {PER_CHANNEL_OPSET}": raise_opset,
    "onnxruntime.InferenceSession at ORT_ENABLE_BASIC, without MatMulAddFusion": fold,
    "onnx.shape_inference.infer_shapes": infer_shapes,
}
