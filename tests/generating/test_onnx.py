"""ONNX decoders with past and present tensors, on ONNX Runtime and OpenVINO."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import openvino
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from openvino._offline_transformations import apply_make_stateful_transformation
from tokenizers import Tokenizer

from examples.language import llama
from examples.language.as_onnx import GroupedGraph, MergedGraph, PlainGraph, write
from tests.generating import onnx_styles as styles
from tests.generating.onnx_styles import dimensions, edited, port
from tests.support import models, product
from tests.support.product import ROOT, SHARED_MODELS, nnlap

MODEL = llama.seeded(context=96)
ENGINES = ["ort", "openvino"]
PROMPT = [5, 3, 8, 40, 200]
NEW_TOKENS = 8
BRIEF_CHECK = ["--window", 48, "--windows", 2]
TOKEN_BYTES = 2 * len(MODEL.layers) * MODEL.cache_heads * MODEL.head_size * 4
LAYER_MATRICES = sum(m.size for layer in MODEL.layers for m in vars(layer).values() if m.ndim == 2)
NORMS = (2 * len(MODEL.layers) + 1) * MODEL.width
STYLES = [
    PlainGraph,
    GroupedGraph,
    MergedGraph,
    styles.BuilderGraph,
    styles.LastRowGraph,
    styles.MeasuringGraph,
    styles.OperandsGraph,
    styles.OneTokenGraph,
    styles.RecurrentGraph,
    styles.StackedGraph,
    styles.UngroupedBuilderGraph,
]


def decoder(style=PlainGraph, bits=None, folder="model"):
    """With no tokenizer, which would take longer to start than the model."""
    path = write(MODEL, Path(folder, "model.onnx"), style, bits)
    path.with_name("tokenizer.json").unlink()
    return path


def generate(*arguments, prompt=PROMPT, **options):
    """Each run but the first follows a rewind."""
    arguments += ("--prompt-ids", ",".join(map(str, prompt)), "--new-tokens", NEW_TOKENS)
    briefly = ["--runs", 3, "--warmup", 0, "--no-bandwidth", "--threads", 1, "--json", "-"]
    return nnlap("generate", *arguments, *briefly, **options).document["results"]


def facts(path):
    (result,) = generate(path, "-b", "ort", "--no-check")
    return result["generation"]


def tallies(generation):
    return {each["type"]: (each["parameters"], each["bytes"]) for each in generation["weights"]}


def refusal(*arguments, status=2):
    outcome = nnlap("generate", *arguments, "--no-bandwidth", status=status)
    assert outcome.stdout == ""
    return outcome.stderr


def bare_loop(path, engine, prompt=PROMPT):
    """Greedy decoding on the engine's own interface, with each present copied to its past."""
    graph = onnx.load(path).graph
    if engine == "ort":
        session = onnxruntime.InferenceSession(path)
        run = lambda feeds: session.run(None, feeds)  # noqa: E731
    else:
        exact = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0}
        compiled = openvino.Core().compile_model(path, "CPU", exact)
        run = lambda feeds: compiled(feeds).to_tuple()  # noqa: E731

    types = {
        value.name: helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        for value in graph.input
    }
    feeds = {
        value.name: [d.dim_value or int(d.dim_param == "batch_size") for d in dimensions(value)]
        for value in graph.input
        if value.name.startswith("past")
    }
    pasts = {name: np.zeros(shape) for name, shape in feeds.items()}
    tokens, held = list(prompt), 0
    for _ in range(NEW_TOKENS):
        feeds = pasts | {
            "input_ids": [tokens[held:]],
            "position_ids": [range(held, len(tokens))],
            "attention_mask": [[1] * len(tokens)],
            "use_cache_branch": [held > 0],
        }
        logits, *presents = run({name: np.array(feeds[name], types[name]) for name in types})
        pasts, held = dict(zip(pasts, presents, strict=True)), len(tokens)
        tokens.append(int(logits[0, -1].argmax()))
    return tokens[held + 1 - NEW_TOKENS :]


@pytest.mark.parametrize("engine", ENGINES)
def test_each_style_gives_numpys_tokens_and_the_same_scores(engine):
    paths = [decoder(style, folder=style.__name__) for style in STYLES]
    results = generate(*paths, "-b", engine, *BRIEF_CHECK)
    assert len(results) == len(STYLES)
    for result in results:
        generation = result["generation"]
        assert generation["tokens"] == MODEL.greedy(PROMPT, NEW_TOKENS)
        assert result["check"]["status"] == "pass"
        assert abs(generation["quality"].get("kl_divergence", 0)) < 1e-8
        assert (generation["vocabulary"], generation["context_limit"]) == (MODEL.vocabulary, 96)


@pytest.mark.parametrize(
    ("engine", "chosen"),
    [("ort", STYLES), ("openvino", [GroupedGraph, MergedGraph, styles.RecurrentGraph])],
    ids=ENGINES,
)
def test_one_token_follows_a_history_or_none(engine, chosen):
    Path("tokenizer.json").write_text(json.dumps(MODEL.tokenizer))
    passage = (ROOT / "src/host/generator/passage.txt").read_text()
    history = Tokenizer.from_file("tokenizer.json").compile().encode(passage).ids
    paths = [decoder(style, folder=style.__name__) for style in chosen]
    arguments = ["-b", engine, "--depth", "0,70", "--tokenizer", "tokenizer.json", "--no-check"]
    generations = [result["generation"] for result in generate(*paths, *arguments, prompt=[7])]
    for depth in (0, 70):
        tokens = [each["tokens"] for each in generations if each["depth"] == depth]
        assert tokens == [MODEL.greedy([*history[:depth], 7], NEW_TOKENS)] * len(chosen)


def test_a_merged_decoder_reads_a_prompt_causally_after_a_history():
    paths = decoder(folder="plain"), decoder(MergedGraph)
    plain, merged = generate(*paths, "--depth", 1, "--no-check", prompt=range(40, 80))
    assert merged["generation"]["tokens"] == plain["generation"]["tokens"]
    assert "a call for each token" in merged["backend"]["settings"]["prefill"]


@pytest.mark.parametrize(
    ("style", "bits"),
    [(PlainGraph, 8), (GroupedGraph, 4), (MergedGraph, 4), (styles.HalfGraph, None)],
)
def test_rounded_models_give_the_tokens_of_a_bare_loop(style, bits):
    path = decoder(style, bits)
    results = generate(path, "-b", "ort", "-b", "openvino", *BRIEF_CHECK)
    for engine, result in zip(ENGINES, results, strict=True):
        assert result["generation"]["tokens"] == bare_loop(path, engine)
        assert result["check"]["status"] == "pass"


@pytest.mark.skipif(not SHARED_MODELS.exists(), reason="needs the published models")
def test_onnx_runtimes_own_gpt2():
    path = SHARED_MODELS / "onnx/tiny_gpt2_past.onnx"
    (result,) = generate(path, *BRIEF_CHECK)
    generation = result["generation"]
    assert generation["tokens"] == bare_loop(path, "ort")
    assert (generation["vocabulary"], generation["context_limit"]) == (1000, 512)


def test_only_grouped_attention_on_onnx_runtime_has_a_single_cache():
    paths = [decoder(style, folder=style.__name__) for style in (styles.BuilderGraph, PlainGraph)]
    results = generate(*paths, "-b", "ort", "-b", "openvino", "--context", 90, "--no-check")
    in_place, *others = (
        (result["backend"]["settings"]["cache"], result["generation"]["cache_bytes"])
        for result in results
    )
    assert in_place == ("in place", 90 * TOKEN_BYTES)
    held = len(PROMPT) + NEW_TOKENS - 1
    assert others == [("rewritten by each step", 2 * held * TOKEN_BYTES)] * 3


def test_grouped_attention_that_is_told_its_lengths_grows_in_place():
    (result,) = generate(decoder(styles.OperandsGraph), "-b", "ort", "--no-check")
    assert result["backend"]["settings"]["cache"] == "in place"


def test_the_length_of_a_past_that_is_written_into_is_not_filled():
    def attend(graph):
        graph.input.append(port("past_sequence_length", TensorProto.INT32, [1]))
        operands = ["logits", *[""] * 7, "past_sequence_length"]
        graph.node.append(
            helper.make_node("MultiHeadAttention", operands, ["mixed"], domain="com.microsoft")
        )

    assert "needs a cache of fixed length" in refusal(edited(decoder(), attend))


def test_openvino_rounds_activations_only_when_asked():
    key = "DYNAMIC_QUANTIZATION_GROUP_SIZE"
    backends = ["-b", "openvino", "-b", f"openvino,set.{key}=32"]
    results = generate(decoder(GroupedGraph, 4), *backends, "--no-check")
    assert [result["backend"]["settings"][key] for result in results] == ["0", "32"]


def test_a_backends_options_reach_the_engine():
    assert "none, basic" in refusal(decoder(), "-b", "ort,set.optimization=some")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_step_that_fails_on_one_thread_is_not_timed(engine):
    def take_only_the_prompt(graph):
        (lookup,) = (node for node in graph.node if node.input[1:] == ["input_ids"])
        graph.initializer.append(numpy_helper.from_array(np.array([1, 5]), "five"))
        graph.node.insert(0, helper.make_node("Reshape", ["input_ids", "five"], ["prompt"]))
        lookup.input[1] = "prompt"

    path = edited(decoder(), take_only_the_prompt)
    arguments = ["-b", engine, "--threads", 1, "--prompt-tokens", 5, "--new-tokens", 2]
    assert "reshape" in refusal(path, *arguments, "--no-check", status=3).lower()


def test_a_run_that_fails_on_one_thread_of_openvino_is_not_timed():
    models.onnx_model("(float[6] x, int64[2] s) => (float[a,b] y) { y = Reshape(x, s) }", "m.onnx")
    arguments = ["m.onnx", "-b", "openvino,threads=1", "-i", "s=4,4", "--no-check"]
    assert "OpenVINO says" in product.refusal(*arguments, status=3)


def test_only_the_first_run_of_each_shape_changes_threads_on_openvino():
    (real,) = Path(openvino.__file__).parent.glob("libs/libopenvino_c.so*")
    source = Path(__file__).with_name("watched_openvino.c")
    linking = ["-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}"]
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", "watched.so", *linking], check=True)
    models.onnx_model("(float[1] x, float[n] a) => (float[m] b) { b = Concat<axis = 0>(a, x) }")
    backend = f"openvino,threads=1,lib={Path('watched.so').resolve()}"
    arguments = ["--feed", "b=a", "--dim", "n=1", "--steps", 4, "--runs", 40, "--no-check"]
    log = Path("log").resolve()
    nnlap("run", "model.onnx", "-b", backend, *arguments, env={"WATCH_LOG": str(log)})
    assert max(Counter(log.read_text().split()).values()) == 4


def as_ir(path, stateful):
    model = openvino.Core().read_model(path)
    if stateful:
        pasts = [each for each in model.inputs if each.any_name.startswith("past")]
        pairs = {p.any_name: p.any_name.replace("past_key_values", "present") for p in pasts}
        model.reshape({name: [1, MODEL.cache_heads, -1, MODEL.head_size] for name in pairs})
        apply_make_stateful_transformation(model, pairs)
    ir = path.with_name(f"stateful_{stateful}.xml")
    openvino.save_model(model, ir, compress_to_fp16=False)
    return ir


def as_ort(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path.with_suffix(".ort"))
    onnxruntime.InferenceSession(path, options)
    return path.with_suffix(".ort")


def test_the_engines_own_formats():
    path = decoder()
    files = [path, as_ort(path), as_ir(path, stateful=False), as_ir(path, stateful=True)]
    results = generate(*files, "--depth", 20, *BRIEF_CHECK)
    assert [result["check"]["status"] for result in results] == ["pass"] * 4
    assert len({tuple(result["generation"]["tokens"]) for result in results}) == 1
    assert results[-1]["backend"]["settings"]["KV_CACHE_PRECISION"] == "f32"


@pytest.mark.parametrize("style", [GroupedGraph, PlainGraph], ids=lambda style: style.__name__)
def test_webgpu_keeps_the_cache_on_its_device(style, monkeypatch):
    monkeypatch.setenv("VK_DRIVER_FILES", str(*ROOT.glob(".venv/mesa/share/vulkan/icd.d/*")))
    cpu, gpu = generate(decoder(style), "-b", "ort", "-b", "ort:webgpu", "--depth", 9, "--no-check")
    assert gpu["generation"]["tokens"] == cpu["generation"]["tokens"]


def test_a_device_that_would_copy_the_cache_is_refused():
    assert "copy the cache" in refusal(decoder(), "-b", "openvino:auto", status=3)


@pytest.mark.parametrize("style", [GroupedGraph, MergedGraph], ids=lambda style: style.__name__)
def test_weights_are_counted_once_by_their_real_types(style):
    generation = facts(decoder(style, 4))
    packed, floats = LAYER_MATRICES + MODEL.head.size, MODEL.embedding.size + NORMS
    packed_bytes = packed // 2 + packed // 32 * 4
    assert tallies(generation) == {"int4": (packed, packed_bytes), "f32": (floats, 4 * floats)}
    assert generation["weight_bytes_per_token"] == packed_bytes + 4 * NORMS


def test_a_tied_embedding_in_another_file_is_stored_once_and_read_whole():
    def tie(graph):
        (embedding,) = (node.input[0] for node in graph.node if node.input[1:] == ["input_ids"])
        head = graph.node[-2]
        graph.initializer.remove(next(t for t in graph.initializer if t.name == head.input[1]))
        head.input[1] = "head"
        graph.node.insert(0, helper.make_node("Transpose", [embedding], ["head"]))

    path = edited(decoder(), tie)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights")
    generation = facts(path)
    weights = LAYER_MATRICES + MODEL.embedding.size + NORMS
    assert tallies(generation) == {"f32": (weights, 4 * weights)}
    assert generation["weight_bytes_per_token"] == 4 * weights


def test_a_packed_embedding_and_dequantised_matrices():
    def quantize(graph):
        constants = {tensor.name: tensor for tensor in graph.initializer}

        def replace(name, values):
            constants[name].CopyFrom(numpy_helper.from_array(values, name))

        def add(name, values):
            graph.initializer.append(numpy_helper.from_array(values, name))
            return name

        (lookup,) = (node for node in graph.node if node.input[1:] == ["input_ids"])
        replace(lookup.input[0], np.full((MODEL.vocabulary, MODEL.width // 2), 0x5A, np.uint8))
        lookup.input.append(add("scales", np.ones((MODEL.vocabulary, 2), np.float32)))
        lookup.op_type, lookup.domain = "GatherBlockQuantized", "com.microsoft"
        lookup.attribute.append(helper.make_attribute("block_size", 32))
        head = graph.node[-2]
        replace(head.input[1], np.rint(MODEL.head.T * 50).astype(np.int8))
        operands = [head.input[1], add("steps", np.ones(MODEL.vocabulary, np.float32))]
        graph.node.insert(0, helper.make_node("DequantizeLinear", operands, ["head"]))
        head.input[1] = "head"

    size, rows = MODEL.head.size, MODEL.vocabulary
    generation = facts(edited(decoder(GroupedGraph), quantize))
    assert tallies(generation)["int4"] == (size, size // 2 + 8 * rows)
    assert tallies(generation)["int8"] == (size, size + 4 * rows)
    assert generation["weight_bytes_per_token"] == 4 * (LAYER_MATRICES + NORMS + rows) + size


def test_integer_products_count_as_int8():
    path = decoder()
    quantize_dynamic(path, path, op_types_to_quantize=["MatMul"])
    assert tallies(facts(path))["int8"][0] == LAYER_MATRICES + MODEL.head.size


@pytest.mark.parametrize(
    ("name", "config", "limit"),
    [
        ("model/onnx/config.json", {"n_positions": 40, "time_step_limit": [0, np.inf]}, 40),
        ("model/config.json", {"text_config": {"max_position_embeddings": 41}}, 41),
        ("model/onnx/genai_config.json", {"model": {"context_length": 42}}, 42),
        ("model/config.json", {"max_position_embeddings": 4096}, 96),
        ("config.json", {"max_position_embeddings": 40}, 96),
    ],
)
def test_the_context_limit_is_the_least_of_configuration_and_tables(name, config, limit):
    path = decoder(GroupedGraph, folder="model/onnx")
    path.with_name("config.json").unlink()
    Path(name).write_text(json.dumps(config))
    assert f"which is {limit}" in refusal(path, "--context", 5000)


@pytest.mark.parametrize("style", [PlainGraph, MergedGraph], ids=lambda style: style.__name__)
def test_rotary_tables_limit_the_context_in_each_format(style):
    path = decoder(style)
    path.with_name("config.json").unlink()
    others = [as_ort(path), as_ir(path, stateful=True)] if style is PlainGraph else []
    for each in (path, *others):
        assert "which is 96" in refusal(each, "--context", 5000)


def test_a_damaged_configuration_is_named():
    path = decoder()
    path.with_name("config.json").write_text('{"n_positions": ')
    assert "config.json" in refusal(path)


@pytest.mark.parametrize(
    ("inputs", "outputs", "cause"),
    [
        ("float[1,3,8,8] image", "float[1,3] logits", "no input named 'input_ids', only 'image'"),
        ("int64[b,n] input_ids", "float[b,2] logits", "it is a classifier"),
        ("int64[b,n] input_ids", "float[b,n,8] last_hidden_state", "no output named 'logits'"),
        ("int64[b,n] input_ids", "float[b,n,9] logits", "it has no cache"),
        ("int64[b,n] input_ids", "float[b,n,9] logits, float[b,n,4] present_0", "takes none"),
        ("float[b,n,8] inputs_embeds", "float[b,n,9] logits", "it takes embeddings"),
        (
            "int64[b,n] input_ids, float[b,m,8] encoder_hidden_states",
            "float[b,n,9] logits",
            "one half of an encoder-decoder",
        ),
    ],
)
def test_what_is_no_decoder_is_refused_with_the_cause(inputs, outputs, cause):
    source = inputs.split(", ")[0].split()[1]
    body = " ".join(f"{each.split()[1]} = Cast<to = 1>({source})" for each in outputs.split(", "))
    models.onnx_model(f"({inputs}) => ({outputs}) {{ {body} }}", "other.onnx")
    assert cause in refusal("other.onnx")


def add_input(*description):
    return lambda graph: graph.input.append(port(*description))


def set_dimension(side, index, axis, size):
    kind = "dim_param" if isinstance(size, str) else "dim_value"
    return lambda graph: setattr(dimensions(getattr(graph, side)[index])[axis], kind, size)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (add_input("temperature", TensorProto.FLOAT, [1]), "cannot fill its input 'temperature'"),
        (add_input("logits_to_keep", TensorProto.INT64, ["rows"]), "counts rows or lists them"),
        (add_input("logits_to_keep", TensorProto.INT64, [1, 1]), "another rank"),
        (add_input("cache_position", TensorProto.FLOAT, ["n"]), "another type"),
        (set_dimension("input", 0, 0, 4), "one sequence at a time"),
        (set_dimension("input", 1, 1, 64), "'attention_mask', i64 <batch_size>x64: its length"),
        (set_dimension("input", 3, 2, 64), "its length is fixed"),
        (set_dimension("input", 3, 0, "batch_size x num_heads"), "leaves more free"),
        (set_dimension("input", 3, 3, "head_size"), "leaves more free"),
        (set_dimension("output", 0, 2, 2), "gives 2 scores"),
        (lambda graph: graph.output.pop(), "'past_key_values.1.value' has no output"),
    ],
)
def test_no_input_is_guessed(edit, cause):
    assert cause in refusal(edited(decoder(), edit))
