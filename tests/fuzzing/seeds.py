"""Small, sound files for the fuzzer to start from."""

import contextlib
import io
import json
import struct
from pathlib import Path

import msgpack
import numpy as np
import onnx
from iree import compiler
from PIL import Image

from examples.tflite_writer import TfliteWriter
from tests.support import ggufs, model_files, models, pte
from tests.support.product import ROOT

FORMAT_1 = ROOT / "tests/format_1"
ONNX_CASES = Path("/usr/share/libonnx-testdata/data/node")


def flatbuffer(identifier):
    writer = TfliteWriter()
    x = writer.tensor([-1, 4, 4, 2], name="x")
    weights = [writer.constant(np.ones(shape, "f4")) for shape in [(2, 1, 1, 2), (2,)]]
    y = writer.operator(
        "CONV_2D", [x, *weights], writer.tensor([-1, 4, 4, 2]), "Conv2DOptions", strideW=1
    )
    y = writer.operator("BatchMatMulV2", [y, y], writer.tensor([1, 4, 4, 2]))
    writer.operators[-1].customOptions = [0, 0, 1, 0, 0, 36, 1]  # An empty FlexBuffers map.
    y = writer.operator("QUANTIZE", [y], writer.tensor([1, 32], "i1", quantization=(0.5, 3)))
    index = writer.constant(np.zeros(1, "i4"))
    y = writer.operator("GATHER", [y, index], writer.tensor([1, 1], "i1"), "GatherOptions", axis=1)
    y = writer.operator(
        "WHILE", [y], writer.tensor([1, 1], "i1"), "WhileOptions", bodySubgraphIndex=1
    )
    writer.end_graph([x], [y], "serving_default")
    models.add_scaling_graph(writer, 2)
    return writer.serialize(identifier)


def onnx_models():
    """The first of ONNX's own cases for each operator, with its small inputs as constants."""
    by_operators = {}
    for path in sorted(ONNX_CASES.glob("*/model.onnx")):
        model = onnx.load(path)
        for i, port in enumerate(model.graph.input):
            if port.type.tensor_type.elem_type == onnx.TensorProto.INT64:
                tensor = onnx.load_tensor(path.parent / f"test_data_set_0/input_{i}.pb")
                tensor.name = port.name
                model.graph.initializer.append(tensor)
        if model.ByteSize() < 4000:
            kinds = frozenset(node.op_type for node in model.graph.node)
            by_operators.setdefault(kinds, model.SerializeToString())
    return by_operators.values()


def native_models():
    """By parser, in the current folder: weights in another file, branches, and a free batch."""
    weights = {"k": np.ones((2, 1, 1, 1), "f4"), "i": np.zeros(1, "i8")}
    source = models.onnx_model(
        """(float[n,2,2,2] x, bool c) => (float[n,2,2,1] y) {
            a = Conv<group = 2>(x, k) b = Relu(a) d = Gather<axis = 3>(b, i) e = Transpose(x)
            y = If(c) <then_branch = t () => (float[n,2,2,1] p) { p = MatMul(b, d) },
                       else_branch = f () => (float[n,2,2,1] q) { q = Neg(d) }> }""",
        **weights,
    )
    files = {"ort": model_files.as_ort(source), "openvino_ir": model_files.as_ir(source)}
    Path("model.bin").unlink()
    files |= {name: model_files.two_layers(name)[0] for name in ("onnx", "tflite")}
    return {parser: Path(name).read_bytes() for parser, name in files.items()}


def gguf_models():
    """In the current folder. Their tensors are small, so that most changes meet the header."""
    tensors = {"token_embd.weight": (4, 32), "blk.0.ffn_up_exps.weight": (2, 1, 32)}
    keys = {"llama.block_count": 1, "llama.embedding_length": 32, "llama.expert_count": 2}
    keys |= {"llama.attention.head_count": 2, "llama.attention.head_count_kv": [1]}
    keys |= {"tokenizer.ggml.model": "gpt2", "tokenizer.ggml.tokens": list("abcd")}
    for kind in ("F16", "Q4_0"):
        yield ggufs.write("seed.gguf", tensors, keys, kind).read_bytes()


def genai_config():
    decoder = {"filename": "model.bin", "head_size": 8, "num_key_value_heads": 2}
    decoder |= {"num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": 16}
    model = {"type": "llama", "vocab_size": 4, "context_length": 8, "decoder": decoder}
    return json.dumps({"model": model, "search": {"max_length": 8}}).encode()


def module():
    source = "func.func @f(%x: tensor<?x2xf32>, %n: i32) -> i32 { return %n : i32 }"
    return compiler.compile_str(source, target_backends=["vmvx"])


def arrays():
    numbers = np.arange(6).reshape(2, 3)
    for array in [numbers.astype(">f4"), numbers.T, numbers > 2, np.array(["é", "ab"]), b"raw"]:
        np.save(file := io.BytesIO(), array)
        yield file.getvalue()
    # Empty, so that the file's size does not bound the strides.
    for kind, side in [("<i8", 2**40), ("<U9999999", 2**27)]:
        header = {"descr": kind, "fortran_order": True, "shape": (0, side, side)}
        np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
        yield file.getvalue()


def tables():
    texts = [
        "a,b\n1,2\n3,4\n",
        'sep=;\r\n1,5;"2"\r\n',
        ",0,1\n0,1.5,2\n",
        "# c\n1 2\n3 4",
        "0,1\n2",
    ]
    return [
        *(text.encode() + b"\n" * n for text in texts for n in range(8)),
        "1\t2".encode("utf-16"),
    ]


def json_tensors():
    values = [[[1, 2], [3, 4]], {"x": {"a": [1, 2], "c": "é"}}, [{"b": [1, 2, 3, 4]}, {"d": True}]]
    return [json.dumps(value).encode() + b" " * n for value in values for n in range(8)]


def images():
    exif = Image.Exif()
    exif[0x112] = 6
    for kind in ("PNG", "JPEG", "WEBP", "BMP", "GIF", "PPM"):
        Image.linear_gradient("L").resize((5, 3)).save(file := io.BytesIO(), kind, exif=exif)
        yield file.getvalue()


def frames():
    tensor = {"type": 1, "shape": [2], "path": "/a", "offset": 0, "size": 8}
    backend = dict.fromkeys(["engine", "variant", "library", "cpus"], "a")
    backend |= {"threads": 1, "precision": None, "settings": {"a": "b"}}
    body = {"fault": 2, "message": "m", "hint": "", "text": "t", "time": 5, "tensors": [tensor]}
    body |= {"backend": backend, "list_variants": True, "events": [[1, 0, 5, 6, 1, 0]]}
    body |= {"dropped": 0, "taken_at": 1, "samples": [[tensor]], "feeds": [], "steps": 1}
    yield msgpack.packb([-6e250, body | {"time": 1e300}])
    for kind in range(40):
        payload = msgpack.packb([kind, body])
        yield from (payload, struct.pack("II", 0, len(payload)) + payload)


def result_with_absurd_figures():
    """A page does arithmetic on these."""
    document = json.loads((FORMAT_1 / "result.json").read_text())
    output = {"name": "y", "status": "pass", "unequal": 1, "max_error_steps": 1e300, "cosine": 1}
    for result in document["results"]:
        result |= {"way": {"rate": 0}, "deadlines": {"missed": 1}}
        result["check"]["outputs"] = [output]
        result["latency_ms"]["histogram"]["counts"] = [9 * 10**18, 1]
        result["latency_ms"]["median_ci95"] = [0.001, 100]
    return json.dumps(document).encode()


def write_seeds(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(folder):
        manifest = Path(models.package(config=b"BACKENDS=cpu"), "metadata/MANIFEST").read_bytes()
        native = native_models()
        language_models = list(gguf_models())
    times = {"cpu": {"Conv2D": {"0": [[100, 7], [9000, 50]]}, "ruy": {"1": [[8, 2]]}}}
    seeds = {
        "tflite": [flatbuffer(b"TFL3"), native["tflite"]],
        "circle": [flatbuffer(b"CIR0")],
        "onnx": [*onnx_models(), native["onnx"]],
        "ort": [native["ort"]],
        "openvino_ir": [native["openvino_ir"]],
        "vmfb": [module()],
        "pte": [file.read_bytes() for file in sorted(pte.FOLDER.glob("*.pte"))],
        "ptd": [file.read_bytes() for file in sorted(pte.FOLDER.glob("*.ptd"))],
        "gguf": language_models,
        "genai": [genai_config()],
        "literal": [b"2x2xi32=[[1 2][3 4]]", b"f16=1e3", b'2xstring="a\\"b" c', b"2xi1=01", b"1 2"],
        "npy": arrays(),
        "csv": tables(),
        "json_tensors": json_tensors(),
        "image": images(),
        "labels": [
            b"0\n2\n1.0\n",
            b"a/1 x\n2.png y\nb\\1 z\n",
            b",id,y\n0,a/1,0\n1,2,1\n2,b/1,2\n",
        ],
        "frame": frames(),
        "backend": [b"ort:cpu/webgpu,threads=1/all,cpus=0,2-3,precision=f16,lib=/a,set.b=c,d"],
        "plan": [(FORMAT_1 / "plan.json").read_bytes()],
        "result": [(FORMAT_1 / "result.json").read_bytes(), result_with_absurd_figures()],
        "manifest": [manifest],
        "exec_time": [json.dumps(times).encode()],
    }
    for parser, files in seeds.items():
        (folder / parser).mkdir(exist_ok=True)
        for i, contents in enumerate(files):
            (folder / parser / f"seed_{i}").write_bytes(contents)
