"""LiteRT's classic Interpreter, through the wheel's Python and through a real library's C API."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from examples.tflite_writer import TfliteWriter
from tests.support import classic_litert, models
from tests.support.classic_litert import DELEGATE, accumulator, chain, resized_output
from tests.support.product import BRIEFLY, NNLAP, known_answer, nnlap, refusal, run, warning_codes


@dataclass
class Way:
    program: Path
    spec: str

    def run(self, model, *arguments, settings="", **options):
        return run(model, "-b", self.spec + settings, *arguments, program=self.program, **options)

    def refusal(self, model, *arguments, settings="", status=3):
        backend = ["-b", self.spec + settings]
        return refusal(model, *backend, *arguments, program=self.program, status=status)


@pytest.fixture(scope="module")
def c_api(tmp_path_factory):
    program = classic_litert.nnlap_for_c_library(tmp_path_factory.mktemp("c-api"))
    return Way(program, f"litert,lib={classic_litert.c_library()}")


@pytest.fixture(params=["wheel", "c_api"])
def way(request):
    if request.param == "wheel":
        return Way(NNLAP, "litert:interpreter")
    return request.getfixturevalue("c_api")


def dumped():
    return Path("out.txt").read_text()


DUMP = ["--dump", "out.txt", "--no-check"]
WITH_DELEGATE = f",set.delegate_path={DELEGATE}"


def test_a_known_answer(way, examples):
    result = way.run(examples / "small.tflite", *known_answer(examples), settings=",threads=2")
    assert (result["backend"]["variant"], result["backend"]["threads"]) == ("interpreter", 2)
    assert result["check"]["status"] == "pass"
    assert "in_place_of" not in result["backend"]


@pytest.mark.parametrize("kernels", ["xnnpack", "builtin", "reference"])
def test_the_wheels_kernels(examples, kernels):
    spec = f"litert:interpreter,set.kernels={kernels}"
    result = run(examples / "small.tflite", "-b", spec, *known_answer(examples))
    assert result["backend"]["settings"]["kernels"] == kernels
    assert ("delegation" in result["backend"]) == (kernels == "xnnpack")
    against_builtin = result["check"]["against"].endswith("builtin")
    assert against_builtin == (kernels != "builtin")


def test_a_library_never_claims_kernels_that_it_lacks(c_api, examples):
    model = examples / "small.tflite"
    assert c_api.run(model, "--no-check")["backend"]["settings"]["kernels"] == "builtin"
    c_api.run(model, "--no-check", *known_answer(examples), settings=",set.kernels=builtin")
    assert "no XNNPACK" in c_api.refusal(model, settings=",set.kernels=xnnpack")
    assert "reference kernels" in c_api.refusal(model, settings=",set.kernels=reference")


def test_a_later_signature_with_another_shape(way):
    writer = TfliteWriter()
    models.add_scaling_graph(writer, 2, signature="double")
    a, z = writer.tensor([-1, 2], name="a"), writer.tensor([1, 2], name="z")
    y = writer.operator("SUB", [z, a], writer.tensor([-1, 2], name="y"), "SubOptions")
    writer.end_graph([z, a], [y], "subtract")
    given = ["-i", "z=10 20", "-i", "a=2x2xf32=1 2 3 4"]
    way.run(models.save(writer), "--signature", "subtract", *given, *DUMP)
    assert dumped() == "2x2xf32=9 18 7 16\n"


def test_an_input_outlasts_the_resizing_of_another(way):
    writer = TfliteWriter()
    z, a = writer.tensor([1, 2], name="z"), writer.tensor([-1, 2], name="a")
    y = writer.operator("SUB", [z, a], writer.tensor([-1, 2], name="y"), "SubOptions")
    writer.end_graph([z, a], [y])
    for sample, rows in enumerate([1, 5000, 3]):
        z = np.array([[10, 20]], np.float32) + sample
        a = np.ones((rows, 2), np.float32)
        for folder, tensors in (("in", {"z": z, "a": a}), ("want", {"y": z - a})):
            Path(folder).mkdir(exist_ok=True)
            np.savez(f"{folder}/{sample}.npz", **tensors)
    result = way.run(models.save(writer), "-i", "@in", "--expect", "@want", "--no-check")
    assert result["expect"]["status"] == "pass"


def test_strings(way):
    writer = TfliteWriter()
    words = writer.tensor([3], str, name="words")
    order = writer.constant(np.array([2, 1, 0, 2], np.int32))
    picked = writer.operator("GATHER", [words, order], writer.tensor([4], str), "GatherOptions")
    writer.end_graph([words], [picked])
    np.save("in.npy", np.array(["één", "", "three"]))
    way.run(models.save(writer), "-i", "@in.npy", "--dump", "out.npy", "--no-check")
    assert [w if isinstance(w, str) else w.decode() for w in np.load("out.npy").tolist()] == [
        "three",
        "",
        "één",
        "three",
    ]


def test_state_starts_afresh_for_the_outputs(way):
    result = way.run(accumulator(), "-i", "1 2", "--dump", "out.txt")
    assert (dumped(), result["check"]["status"]) == ("1x2xf32=2 4\n", "pass")


@pytest.mark.parametrize(
    ("make", "cause"), [(accumulator, "variable tensors"), (resized_output, "resized as it runs")]
)
class TestAModelThatCompiledModelRefuses:
    def test_run(self, make, cause):
        outcome = nnlap("run", make(), "-i", "1 2", "--dump", "out.txt", *BRIEFLY)
        headline = outcome.stdout.splitlines()[0]
        assert "on litert:interpreter" in headline
        assert "litert:xnnpack refuses the model" in headline
        assert cause in " ".join((outcome.stdout + outcome.stderr).split())
        assert "pass against" in outcome.stdout
        assert ("error" in outcome.stderr, dumped()) == (False, "1x2xf32=2 4\n")

    def test_a_named_variant_is_kept(self, make, cause):
        message = refusal(make(), "-b", "litert:xnnpack", status=3)
        assert (cause in message, "-b litert:interpreter" in message) == (True, True)

    def test_profile(self, make, cause):
        result = nnlap("profile", make(), *BRIEFLY, "--json", "-").result
        assert result["backend"]["in_place_of"] == "litert:xnnpack"
        assert any(cause in note for note in result["notes"])
        assert "ADD" in {operator["type"] for operator in result["operators"]}

    def test_compare(self, make, cause):
        results = nnlap("compare", make(), *BRIEFLY, "--json", "-").document["results"]
        ours = [result for result in results if result["backend"]["engine"] == "litert"]
        assert {(r["backend"]["variant"], r["status"]) for r in ours} == {("interpreter", "ok")}
        kernels = {result["backend"]["settings"]["kernels"] for result in ours}
        assert kernels == {"xnnpack", "builtin", "reference"}
        assert all("interpreter" in result["label"] for result in ours)
        assert any(cause in note for note in ours[0]["notes"])

    def test_a_split_moves_too_and_a_plan_is_run_as_it_is(self, make, cause):
        place = ["--place", "ADD=openvino"]
        results = nnlap("compare", make(), *place, *BRIEFLY, "--json", "-").document["results"]
        assert [result["status"] for result in results] == ["ok", "ok"]
        assert results[1]["label"].startswith("litert:interpreter,threads=1 + ")
        run(make(), "--save-plan", "plan.json", "--no-check")
        planned = run(make(), "--plan", "plan.json")
        assert "in_place_of" not in planned["backend"]
        assert not any(cause in note for note in planned["notes"])

    def test_where_there_is_no_python(self, make, cause):
        library = next(NNLAP.parents[1].glob("lib/nnlap/engines/ai_edge_litert/libLiteRt.so"))
        Path("engines/ai_edge_litert").mkdir(parents=True)
        shutil.copy(library, "engines/ai_edge_litert")
        message = refusal(make(), status=3, env={"NNLAP_ENGINE_PATH": "engines"})
        message = " ".join(message.split())
        assert (cause in message, "android-arm64 litert:interpreter" in message) == (True, True)


def test_an_output_that_compiled_model_left_unwritten_is_no_reference():
    result = run(resized_output(late=True), "-b", "openvino")
    assert result["check"]["status"] == "pass"


@pytest.mark.parametrize(("dtype", "text"), [(np.bool_, "1x2xi1=01 01"), (np.int8, "1x2xi8=1 2")])
def test_a_small_output_that_compiled_model_left_unwritten_is_not_given_out(dtype, text):
    model = classic_litert.late_second_output(dtype)
    nnlap("run", model, "-i", "1 2", *DUMP, "--cold-start", "--runs", 1)
    assert dumped().splitlines() == ["1x2xf32=2 4", text]


def test_a_small_output_may_equal_the_mark_of_an_unwritten_one():
    writer = TfliteWriter()
    x = writer.tensor([1], name="x")
    writer.end_graph([x], [writer.operator("CAST", [x], writer.tensor([1], np.uint8))])
    run(models.save(writer), "-b", "litert:xnnpack", "-i", "1xf32=157", *DUMP)
    assert dumped() == "1xui8=157\n"


def test_an_export_has_the_threads_and_the_delegate():
    backend = f"litert:interpreter,threads=2{WITH_DELEGATE},set.delegate.gain=1"
    nnlap("plan", chain("NEG"), "-b", backend, "--budget", 1, "--export", "shipped")
    (segment,) = json.loads(Path("shipped/settings.json").read_text())["segments"]
    wanted = {"num_threads": "2", "delegate_path": DELEGATE.name, "delegate.gain": "1"}
    assert segment["settings"].items() >= wanted.items()


def test_an_ordinary_model_does_not_race_on_it():
    results = nnlap("compare", models.scaling(), *BRIEFLY, "--json", "-").document["results"]
    assert "interpreter" not in {result["backend"]["variant"] for result in results}


def test_each_engine_races_only_on_the_formats_that_it_takes(examples):
    files = [examples / "small.tflite", examples / "small.onnx"]
    arguments = [*files, "-b", "litert", "-b", "ort", "--no-check", *BRIEFLY, "--json", "-"]
    results = nnlap("compare", *arguments).document["results"]
    pairs = [(result["model"]["format"], result["backend"]["engine"]) for result in results]
    assert pairs == [("tflite", "litert"), ("onnx", "ort")]


def test_a_cut(way, examples):
    place = ["--place", f"0-2={way.spec}"]
    result = run(examples / "small.tflite", *place, *known_answer(examples), program=way.program)
    assert "litert:interpreter" in result["plan"]["placement"][0]["backend"]


def test_the_profile_blames_the_large_operator(way):
    writer = TfliteWriter()
    tensors = [writer.tensor([64, 16], name="x")]
    for width, size in [(16, 512), (512, 512), (512, 16)]:
        weights = writer.constant(np.full((size, width), 0.01, np.float32))
        inputs, y = [tensors[-1], weights, -1], writer.tensor([64, size])
        tensors.append(writer.operator("FULLY_CONNECTED", inputs, y, "FullyConnectedOptions"))
    writer.end_graph(tensors[:1], tensors[-1:])
    arguments = [models.save(writer), "-b", way.spec, "--no-check", *BRIEFLY, "--json", "-"]
    operators = nnlap("profile", *arguments, program=way.program).result["operators"]
    assert [operator["type"] for operator in operators].count("FULLY_CONNECTED") == 3
    assert max(operators, key=lambda operator: operator["time_ms"])["index"] == 1


def test_a_delegate_gets_its_options_and_tells_its_share(way):
    model = chain("NEG", "NEG", "ABS", "NEG")
    given = ["-i", "2x2xf32=1 2 3 4", "--dump", "out.txt"]
    right = way.run(model, *given, settings=WITH_DELEGATE)
    delegation = right["backend"]["delegation"]
    assert [delegation[key] for key in ("operators", "delegated", "partitions")] == [4, 3, 2]
    assert (delegation["causes"], "fallback" in warning_codes(right)) == (["ABS"], True)
    assert right["backend"]["adapter"]["name"] == DELEGATE.name
    assert right["check"]["status"] == "pass"
    wrong = way.run(model, *given, settings=WITH_DELEGATE + ",set.delegate.gain=2", status=None)
    assert (wrong["check"]["status"], dumped()) == ("differs", "2x2xf32=-8 -16 -24 -32\n")


def test_the_cpus_time_never_stands_under_a_delegates_name(way):
    writer = TfliteWriter()
    classic_litert.add_chain(writer, ["NEG"], signature="taken")
    classic_litert.add_chain(writer, ["ABS"], signature="left")
    message = way.refusal(models.save(writer), "--signature", "left", settings=WITH_DELEGATE)
    assert "took none of the model's operators: it refused ABS" in " ".join(message.split())


@pytest.mark.parametrize(
    ("settings", "status", "named"),
    [
        (WITH_DELEGATE + ",set.delegate.colour=red", 3, "knows no such option"),
        (",set.delegate_path=absent.so", 3, "absent.so"),
        (",set.delegate_path=libm.so.6", 3, "no external delegate"),
        (",set.delegate.gain=2", 2, "set.delegate_path"),
        (",set.kernels=fast", 2, "builtin"),
        (",set.threads=2", 2, "no setting 'threads'"),
        (",precision=f16", 3, "computes in f32"),
    ],
)
def test_settings_that_it_refuses(examples, settings, status, named):
    backend = "litert:interpreter" + settings
    assert named in refusal(examples / "small.tflite", "-b", backend, status=status)


def test_qualcomms_delegate_computes_in_f16_on_its_htp():
    shutil.copy(DELEGATE, "libQnnTFLiteDelegate.so")
    backend = "litert,set.delegate_path=libQnnTFLiteDelegate.so,set.delegate.backend_type=htp"
    for asked in ("", ",precision=f16"):
        assert run(chain("NEG"), "-b", backend + asked)["backend"]["precision"] == "f16"
    assert "computes in f16" in refusal(chain("NEG"), "-b", backend + ",precision=f32", status=3)


def test_a_delegate_is_sent_to_the_device(plugged_in, phone):
    python = NNLAP.parents[2] / ".venv/bin/python"
    backend = f"litert,lib={python}{WITH_DELEGATE}"
    result = run(chain("NEG"), "-d", "adb", "-b", backend, "--no-check")
    assert result["backend"]["delegation"]["delegated"] == 1
    assert list(Path().rglob(DELEGATE.name))


@pytest.mark.parametrize(
    ("backend", "named"),
    [
        ("litert,set.weight_cache_path=x", "weight_cache_file_path"),
        ("litert:builtin,set.cpu_options.colour=red", "no option 'colour'"),
        ("litert,set.enable_ynnpack=1", "true or false"),
        ("litert,set.gpu_options.priority=1", "would ignore"),
        ("litert,set.dispatch_dir=.", "would ignore"),
        ("litert:gpu,set.colour=red", "no option 'colour' in gpu_options"),
        ("litert:npu,set.qualcom.log_level=1", "qualcomm"),
        (f"litert:xnnpack{WITH_DELEGATE}", "litert:interpreter"),
    ],
)
def test_compiled_model_refuses_a_setting_that_it_would_ignore(backend, named):
    assert named in refusal(models.scaling(), "-b", backend)
