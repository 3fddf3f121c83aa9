"""The recipes for ONNX, and the calls to ONNX Runtime's tools that carry them out."""

import logging
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import QuantType
from onnxruntime.quantization.calibrate import CalibrationMethod, TensorsData
from onnxruntime.quantization.onnx_model import ONNXModel
from onnxruntime.quantization.qdq_quantizer import QDQQuantizer
from onnxruntime.quantization.quant_utils import DEQUANT_OUTPUT_SUFFIX
from onnxruntime.quantization.quantize import quantize_dynamic

from .graph import STATIC_ROLES, Form, Quantization, Recipe, Role
from .placement import INT4_BLOCK

ROUNDED_SUFFIX: str = DEQUANT_OUTPUT_SUFFIX
MATRICES = frozenset({Role.MATRIX})
WEIGHTED = frozenset({Role.CONVOLUTION, Role.DEPTHWISE, Role.MATRIX, Role.RECURRENT})

RECIPES = [
    Recipe("int8", "static int8, placed for OpenVINO", Form.STATIC, ("openvino",), STATIC_ROLES),
    # ONNX Runtime's integer convolutions for this form are slower than its float ones.
    Recipe(
        "int8-dynamic",
        "dynamic int8 for matrix products",
        Form.DYNAMIC,
        ("ort",),
        MATRICES | {Role.RECURRENT},
    ),
    Recipe(
        "int8-ort",
        "static int8, placed for ONNX Runtime",
        Form.STATIC,
        ("ort", "openvino"),
        STATIC_ROLES,
        integer_outputs=True,
    ),
    Recipe("int4", "4-bit weights for matrix products", Form.INT4, ("ort",), MATRICES),
    Recipe("f16", "f16 weights and arithmetic", Form.F16, (), WEIGHTED),
]

logging.disable(logging.CRITICAL)


def write(model: onnx.ModelProto, recipe: Recipe, how: Quantization, path: Path) -> list[str]:
    """It may change `model`."""
    tool = {
        Form.STATIC: make_static,
        Form.DYNAMIC: make_dynamic,
        Form.INT4: make_int4,
        Form.F16: make_f16,
    }[recipe.form]
    return [tool(model, recipe, how, path)]


def save(model: onnx.ModelProto, path: Path) -> None:
    ONNXModel(model).topological_sort()
    path.write_bytes(model.SerializeToString())


def make_static(model: onnx.ModelProto, recipe: Recipe, how: Quantization, path: Path) -> str:
    """Unsigned activations and signed weights are what x86's dot products take."""
    placement = how.placement
    tensors = sorted(placement.at_source | placement.at_entry)
    ranges = {
        name: tuple(np.array(end, np.float32) for end in how.ranges[name]) for name in tensors
    }
    quantizer = QDQQuantizer(
        model,
        per_channel=True,
        reduce_range=recipe.weight_levels < 127,
        weight_qType=QuantType.QInt8,
        activation_qType=QuantType.QUInt8,
        tensors_range=TensorsData(CalibrationMethod.MinMax, ranges),
        nodes_to_quantize=[],
        nodes_to_exclude=[],
        op_types_to_quantize=[],  # It is given each tensor instead.
        extra_options={"WeightSymmetric": True},
    )
    for tensor in tensors:
        quantizer.quantize_activation_tensor(tensor)
    for op in placement.operators:
        if weights := op.weights:
            quantizer.quantize_weight_tensor_per_channel(weights.name, weights.output_axis)
            if weights.bias and recipe.integer_outputs:
                quantizer.quantize_bias_tensor(op.name, weights.bias, op.inputs[0], weights.name)
    model = quantizer.quantize_model()

    # The tool rounds a tensor for all of its consumers.
    exact = {tensor + ROUNDED_SUFFIX: tensor for tensor in placement.at_entry}
    quantised = {op.name for op in placement.operators}
    for node in model.graph.node:
        if node.name not in quantised:
            node.input[:] = [exact.get(name, name) for name in node.input]
    save(model, path)
    return "onnxruntime.quantization.QDQQuantizer: u8 activations, s8 weights by channel"


def make_dynamic(model: onnx.ModelProto, recipe: Recipe, how: Quantization, path: Path) -> str:
    # The tool first splits each Gemm, and renames the product.
    names = [op.name + ("_MatMul" if op.type == "Gemm" else "") for op in how.placement.operators]
    quantize_dynamic(
        model,
        path,
        op_types_to_quantize=["MatMul", "LSTM"],
        per_channel=True,
        reduce_range=recipe.weight_levels < 127,
        weight_type=QuantType.QInt8,
        nodes_to_quantize=names,
    )
    return "onnxruntime.quantization.quantize_dynamic: MatMul and LSTM, s8 weights by channel"


def make_int4(model: onnx.ModelProto, _: Recipe, how: Quantization, path: Path) -> str:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    ONNXModel(model).replace_gemm_with_matmul()
    names = {op.name + ("_MatMul" if op.type == "Gemm" else "") for op in how.placement.operators}
    quantizer = MatMulNBitsQuantizer(
        model,
        block_size=INT4_BLOCK,
        is_symmetric=True,
        accuracy_level=4,  # Multiplies in int8.
        nodes_to_exclude=[node.name for node in model.graph.node if node.name not in names],
    )
    quantizer.process()
    save(quantizer.model.model, path)
    return f"onnxruntime.quantization.MatMulNBitsQuantizer: blocks of {INT4_BLOCK}, level 4"


def make_f16(model: onnx.ModelProto, _recipe: Recipe, _how: Quantization, path: Path) -> str:
    from onnxruntime.transformers.float16 import convert_float_to_float16

    save(convert_float_to_float16(model, keep_io_types=True), path)
    return "onnxruntime.transformers.float16.convert_float_to_float16: keep_io_types"
