"""Runs one segment on OpenVINO."""

from typing import Any

import numpy as np

from .common import Array, Json, engine, from_bf16, slots, to_bf16


def run(path: str, segment: Json, settings: Json, inputs: list[Array]) -> list[Any]:
    ov = engine("openvino", "openvino")

    def names(ports: Any) -> list[str]:
        return [port.any_name if port.names else "" for port in ports]

    core = ov.Core()
    model = core.read_model(path)
    placed = list(zip(slots(segment["inputs"], names(model.inputs)), inputs, strict=True))
    free = [(slot, array) for slot, array in placed if model.input(slot).partial_shape.is_dynamic]
    shapes = {slot: ov.PartialShape(array.shape) for slot, array in free if array.size}
    if shapes and not segment["shapes_change"]:
        model.reshape(shapes)
    request = core.compile_model(model, segment["variant"].upper(), settings).create_infer_request()
    for (slot, array), port in zip(placed, segment["inputs"], strict=True):
        if port["type"] == "bf16":
            tensor = ov.Tensor(ov.Type.bf16, array.shape)
            tensor.data.view(np.uint16)[...] = to_bf16(array)
        else:
            tensor = ov.Tensor(array)
        request.set_input_tensor(slot, tensor)
    request.start_async()  # On one thread, infer() hides an operator's failure.
    request.wait()
    outputs = []
    for slot in slots(segment["outputs"], names(model.outputs)):
        tensor = request.get_output_tensor(slot)
        array = np.array(tensor.data)
        outputs.append(from_bf16(array) if tensor.element_type == ov.Type.bf16 else array)
    return outputs
