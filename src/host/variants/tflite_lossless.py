"""Rewrites a .tflite model without changing what it computes."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from . import tflite_running as tflite
from .errors import are_equal
from .graph import Array
from .job import Job
from .tflite_running import Model

Activation = schema.ActivationFunctionType
# The shapes of their outputs may depend on their inputs' values.
SHAPED_BY_DATA = {"IF", "UNIQUE", "WHERE", "WHILE", "NON_MAX_SUPPRESSION_V4", "RANGE"}
SHAPED_BY_DATA |= {"NON_MAX_SUPPRESSION_V5"}


def write(job: Job, path: Path) -> list[str]:
    """A step that fails, or that changes the outputs, is left out."""
    model = tflite.read(job.model)
    exact = tflite.runner(model, job.subgraph)
    exact(job.samples[0])  # Without this, the cause of a broken model would be lost below.
    calls = []
    for call, step in STEPS.items():
        changed = tflite.editable(model, job.subgraph)
        try:
            if step(changed, job) and are_equal(
                tflite.runner(changed, job.subgraph), exact, job.samples
            ):
                model = changed
                calls.append(call)
        except (RuntimeError, ValueError):
            continue
    name_tensors(model, job.subgraph)
    tflite.empty_unused_buffers(model)
    path.write_bytes(tflite.pack(model))
    return calls


def fix_shapes(model: Model, job: Job) -> bool:
    graph = model.subgraphs[job.subgraph]
    is_free = any(-1 in (graph.tensors[index].shapeSignature or []) for index in graph.inputs)
    by_data = any(tflite.type_of(model, op) in SHAPED_BY_DATA for op in graph.operators)
    if not is_free or by_data or any(shape is None for shape in job.shapes):
        return False
    tensors = [*graph.inputs, *(index for op in graph.operators for index in op.outputs)]
    run = tflite.runner(model, job.subgraph, tensors)
    first, *others = ([values.shape for values in run(sample)] for sample in job.samples[:3])
    if any(shapes != first for shapes in others):
        return False
    for index, shape in zip(tensors, first, strict=True):
        graph.tensors[index].shape, graph.tensors[index].shapeSignature = list(shape), None
    return True


def fold_weights(model: Model, job: Job) -> bool:
    """The tools quantise only weights that are stored as dense float32."""
    graph = model.subgraphs[job.subgraph]
    kept = []
    for op in graph.operators:
        kind = tflite.type_of(model, op)
        source = graph.tensors[op.inputs[0]] if kind in ("DEQUANTIZE", "DENSIFY") else None
        if not source or not tflite.is_constant(model, source) or op.outputs[0] in graph.outputs:
            kept.append(op)
        elif kind == "DENSIFY":
            tflite.set_constant(model, graph.tensors[op.outputs[0]], densify(model, graph, op))
        elif source.type == schema.TensorType.FLOAT16:
            halves = np.frombuffer(bytes(model.buffers[source.buffer].data), np.float16)
            tflite.set_constant(model, graph.tensors[op.outputs[0]], halves.astype(np.float32))
        else:
            kept.append(op)
    changed = len(kept) < len(graph.operators)
    graph.operators = kept
    used = {*graph.inputs, *graph.outputs, *(index for op in kept for index in op.inputs)}
    for index, tensor in enumerate(graph.tensors):
        if index not in used and tflite.is_constant(model, tensor):
            tensor.buffer, tensor.sparsity, tensor.shape = 0, None, [0]
    return changed


def densify(model: Model, graph: Any, op: Any) -> Array:
    """By LiteRT's own kernel, in a model of that one operator."""
    part, only, single = schema.ModelT(), schema.SubGraphT(), schema.OperatorT()
    only.tensors = [schema.TensorT(), schema.TensorT()]
    for buffer, index in enumerate([op.outputs[0], op.inputs[0]]):
        vars(only.tensors[buffer]).update(vars(graph.tensors[index]), buffer=buffer)
    single.inputs, single.outputs = [1], [0]
    only.operators, only.inputs, only.outputs = [single], [], [0]
    part.version, part.subgraphs = model.version, [only]
    part.operatorCodes = [model.operatorCodes[op.opcodeIndex]]
    part.buffers = [schema.BufferT(), model.buffers[graph.tensors[op.inputs[0]].buffer]]
    interpreter = Interpreter(
        model_content=tflite.pack(part),
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    interpreter.allocate_tensors()
    interpreter.invoke()
    return np.asarray(interpreter.get_tensor(0))


def fuse_activations(model: Model, job: Job) -> bool:
    """In int8, a ReLU of its own would round the tensor twice."""
    graph = model.subgraphs[job.subgraph]
    uses = Counter([*graph.outputs, *(index for op in graph.operators for index in op.inputs)])
    producers: dict[int, Any] = {}
    kept = []
    for op in graph.operators:
        kind = tflite.type_of(model, op)
        source = producers.get(op.inputs[0]) if kind in ("RELU", "RELU6") else None
        if source and uses[op.inputs[0]] == 1:
            options = type(source.builtinOptions)()
            vars(options).update(vars(source.builtinOptions))
            options.fusedActivationFunction = getattr(Activation, kind)
            source.builtinOptions, source.outputs = options, op.outputs
            continue
        kept.append(op)
        if (
            kind in ("ADD", "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
            and getattr(op.builtinOptions, "fusedActivationFunction", None) == Activation.NONE
            and graph.tensors[op.outputs[0]].type == schema.TensorType.FLOAT32
        ):
            producers[op.outputs[0]] = op
    changed = len(kept) < len(graph.operators)
    graph.operators = kept
    return changed


def name_tensors(model: Model, subgraph: int) -> None:
    """The tools need each name to be unique. The entry point's ports keep theirs."""
    main = model.subgraphs[subgraph]
    ports = [main.tensors[index] for index in dict.fromkeys([*main.inputs, *main.outputs])]
    tensors = [tensor for graph in model.subgraphs for tensor in graph.tensors or []]
    taken = {""}
    for number, tensor in enumerate(dict.fromkeys(ports + tensors)):
        name = tflite.name_of(tensor)
        while name in taken:
            name = f"{name}#{number}"
        tensor.name = name.encode()
        taken.add(name)


STEPS: dict[str, Callable[[Model, Job], bool]] = {
    "fold f16 and sparse weights into float32": fold_weights,
    "fix the shapes": fix_shapes,
    "fuse each ReLU into the operator before it": fuse_activations,
}
