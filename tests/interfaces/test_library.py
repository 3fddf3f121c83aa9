"""libnnlap, installed, as an application builds against it and calls it."""

import ctypes
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import pte
from tests.support.classic_litert import accumulator, late_second_output, resized_output
from tests.support.model_files import answer_of_two_layers, as_ort, into_cache, two_layers
from tests.support.models import onnx_model, scaling
from tests.support.processes import onert_masks
from tests.support.product import ROOT, run

pytestmark = pytest.mark.xdist_group("library")

EXAMPLE = ROOT / "examples/embedding"
OK, BAD_INPUT, ENGINE_FAILED = 0, 2, 3
F32, I64 = 3, 8


def call(*command, check=True, **options):
    return subprocess.run(command, check=check, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after installing, as a package would be."""
    folder = tmp_path_factory.mktemp("library")
    call("cmake", "--install", ROOT / "build", "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "prefix")


@pytest.fixture(scope="module", params=["cmake", "pkg-config"])
def program(request, prefix):
    build = prefix.parent / request.param
    if request.param == "cmake":
        call("cmake", "-S", EXAMPLE, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
        call("cmake", "--build", build)
        return build / "run_plan"
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = call("pkg-config", "--cflags", "--libs", "nnlap", env=environment).stdout.split()
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-Wl,-rpath,{prefix}/lib"]
    call("cc", *strict, EXAMPLE / "run_plan.c", *flags, "-o", build)
    return build


@pytest.mark.parametrize("extension", ["tflite", "onnx"])
def test_the_example_runs_a_plan_and_a_backend(program, examples, extension):
    model = examples / f"small.{extension}"
    run(model, "--place", "1-2=openvino", "--executor", "parallel", "--save-plan", "plan.json")
    np.load(examples / "small_input.npy").tofile("input.bin")
    for how in ("plan.json", "openvino,threads=2"):
        done = call(program, model, how, "input.bin")
        scores = np.array(done.stdout.split(), np.float32)
        np.testing.assert_allclose(
            scores, np.load(examples / "small_output.npy").ravel(), atol=1e-5
        )
        assert "warning" not in done.stderr

    refused = call(program, examples / f"branchy.{extension}", "plan.json", check=False)
    assert refused.returncode == BAD_INPUT
    assert "another model" in refused.stderr


def test_it_exports_its_api_and_nothing_else(prefix):
    symbols = call("nm", "-D", "--defined-only", prefix / "lib/libnnlap.so").stdout
    exported = set(re.findall(r" [^A] (\w+)", symbols))
    assert exported == set(re.findall(r"(nnlap_\w+)\(", (prefix / "include/nnlap.h").read_text()))


class Tensor(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("rank", ctypes.c_size_t),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.c_void_p),
        ("bytes", ctypes.c_size_t),
    )


class Client:
    def __init__(self, prefix):
        self.api = ctypes.CDLL(prefix / "lib/libnnlap.so")
        self.api.nnlap_last_error.restype = self.api.nnlap_warning.restype = ctypes.c_char_p
        self.session = ctypes.c_void_p()

    def open(self, model, backend=None, signature=None):
        return self.api.nnlap_open_backend(
            model.encode(), signature, backend, ctypes.byref(self.session)
        )

    def open_plan(self, model, flags=0):
        return self.api.nnlap_open_plan(
            model.encode(), b"plan.json", flags, ctypes.byref(self.session)
        )

    def set(self, array, code=F32, index=0):
        shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        tensor = Tensor(None, code, array.ndim, shape, array.ctypes.data, array.nbytes)
        return self.api.nnlap_set_input(self.session, ctypes.c_size_t(index), ctypes.byref(tensor))

    def run(self):
        return self.api.nnlap_run(self.session)

    def output(self):
        tensor = Tensor()
        if self.api.nnlap_get_output(self.session, ctypes.c_size_t(0), ctypes.byref(tensor)) != OK:
            return None
        return np.frombuffer(ctypes.string_at(tensor.data, tensor.bytes), np.float32).tolist()

    def error(self):
        return self.api.nnlap_last_error().decode()


@pytest.fixture
def client(prefix):
    client = Client(prefix)
    yield client
    client.api.nnlap_close(client.session)


@pytest.mark.parametrize(
    ("extension", "backend"),
    [("xml", None), *[(e, b) for e in ("onnx", "tflite", "ort") for b in (None, b"openvino")]],
)
def test_it_opens_native_formats_and_weights_in_a_cache(client, extension, backend):
    if extension == "ort":
        model = as_ort(two_layers("onnx")[0])
    else:
        model = into_cache(*two_layers(extension))
    answer_of_two_layers()
    assert (client.open(model, backend), client.set(np.load("x.npy")), client.run()) == (OK,) * 3
    np.testing.assert_allclose(client.output(), np.load("y.npy").ravel(), atol=1e-4)


def test_a_mistake_leaves_the_session_usable(client):
    assert client.open(onnx_model("(float[n] x) => (float[n] y) { y = Neg(x) }")) == OK
    assert (client.run(), client.error()) == (BAD_INPUT, "input 'x' has not been set")
    assert client.set(np.ones([2, 2], np.float32)) == BAD_INPUT
    assert client.set(np.ones(2, np.int64), I64) == BAD_INPUT
    assert client.set(np.ones(2, np.float64)) == BAD_INPUT
    assert client.error() == "input 'x' takes 8 bytes, not 16"
    assert client.set(np.ones(2, np.float32), index=1) == BAD_INPUT
    for size in (2, 3):
        assert client.set(np.ones(size, np.float32)) == OK
        assert client.output() is None
        assert (client.run(), client.output()) == (OK, [-1] * size)


def test_after_an_engines_failure_it_can_only_be_closed(client):
    graph = "(int64[1] i) => (float[1] y) { y = Gather(w, i) }"
    assert client.open(onnx_model(graph, w=np.ones(2, np.float32))) == OK
    assert client.set(np.array([9]), I64) == OK
    assert client.run() == ENGINE_FAILED
    assert client.set(np.array([0]), I64) == ENGINE_FAILED


def test_what_cannot_be_opened_gives_no_session(client):
    for model, backend in [("absent.onnx", None), (scaling(), b"ort"), (scaling(), b"litert:x")]:
        assert client.open(model, backend) == BAD_INPUT
        assert client.session.value is None
    assert client.run() == BAD_INPUT


def test_circle_runs_on_litert(client):
    assert client.open(scaling(3, name="model.circle"), b"litert") == OK
    assert client.set(np.ones([1, 2], np.float32)) == OK
    assert (client.run(), client.output()) == (OK, [3, 3])


def in_own_process(prefix, script, **variables):
    """What the script prints, as JSON. The library embeds a Python of its own."""
    start = f"""
import ctypes, numpy as np
from pathlib import Path
from tests.interfaces.test_library import Client
client = Client(Path({str(prefix)!r}))
"""
    paths = {"PYTHONPATH": str(ROOT), "NNLAP_ENGINE_PATH": str(ROOT / "build/lib/nnlap/engines")}
    done = call(sys.executable, "-c", start + script, env=os.environ | paths | variables)
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("make", "factors"),
    [(accumulator, [2, 4, 6]), (resized_output, [2] * 3), (late_second_output, [2] * 3)],
)
def test_a_model_that_compiled_model_refuses_goes_to_the_interpreter(prefix, make, factors):
    script = f"""
assert (client.open({make()!r}), client.set(np.ones([1, 2], np.float32))) == (0, 0)
print([client.output()[0] if client.run() == 0 else client.error() for _ in range(3)])
"""
    assert in_own_process(prefix, script) == factors


def test_the_interpreters_python_leaves_the_apps_environment_as_it_was(prefix):
    script = f"""
import json
getenv = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p)(("getenv", ctypes.CDLL(None)))
assert client.open({accumulator()!r}) == 0
names = [b"PYTHONHOME", b"PYTHONPATH", b"OPENBLAS_NUM_THREADS"]
print(json.dumps([(getenv(name) or b"").decode() for name in names]))
"""
    assert in_own_process(prefix, script, OPENBLAS_NUM_THREADS="8") == ["", str(ROOT), "8"]


def test_a_shape_past_a_programs_bound_leaves_the_session_usable(prefix):
    script = f"""
assert client.open({pte.program("methods")!r}, signature=b"rows") == 0
print([*(client.set(np.ones([rows, 3], np.float32)) for rows in (7, 2)), client.run()])
"""
    assert in_own_process(prefix, script) == [BAD_INPUT, OK, OK]


def test_a_plan_needs_trust_for_settings_and_warns_of_another_device(client):
    model = onnx_model("(float[2] x) => (float[2] y) { y = Neg(x) }")
    run(model, "-b", "ort,set.optimization=none", "--save-plan", "plan.json")
    plan = json.loads(Path("plan.json").read_text())
    plan["device"]["cpus"] += 1
    Path("plan.json").write_text(json.dumps(plan))
    assert client.open_plan(model) == BAD_INPUT
    assert client.open_plan(model, flags=1) == OK
    assert b"the plan was made for" in client.api.nnlap_warning(client.session)


@pytest.mark.parametrize(("executor", "depth"), [("pipeline", 3), ("linear", 1)])
def test_submissions_are_bounded_and_come_back_in_order(client, executor, depth):
    model = onnx_model("(float[2] x) => (float[2] y) { a = Neg(x) y = Add(a, a) }")
    run(model, "--place", "Add=openvino", "--executor", executor, "--save-plan", "plan.json")
    assert client.open_plan(model) == OK
    api, session = client.api, client.session
    assert api.nnlap_depth(session) == depth
    assert api.nnlap_receive(session) == BAD_INPUT
    received = []
    for number in range(20):
        assert client.set(np.full(2, number, np.float32)) == OK
        if number >= depth:
            assert (api.nnlap_submit(session), client.run()) == (BAD_INPUT, BAD_INPUT)
            assert api.nnlap_receive(session) == OK
            received.append(client.output()[0])
        assert api.nnlap_submit(session) == OK
    for _ in range(depth):
        assert api.nnlap_receive(session) == OK
        received.append(client.output()[0])
    assert received == [-2 * number for number in range(20)]
    assert (client.run(), client.output()) == (OK, [-38, -38])


def test_a_plans_shapes_must_suit_the_model(client):
    run(scaling(), "--save-plan", "plan.json")
    plan = json.loads(Path("plan.json").read_text())
    plan["model"]["inputs"][0]["shape"] = []
    Path("plan.json").write_text(json.dumps(plan))
    assert client.open_plan("model.tflite") == BAD_INPUT


def test_onert_keeps_to_one_cpu_and_leaves_the_apps_thread_as_it_was(client, examples):
    def own_thread():
        return os.sched_getaffinity(0), Path("/proc/thread-self/comm").read_text()

    before = own_thread()
    assert client.open(str(examples / "small.tflite"), b"onert,threads=1") == OK
    assert client.set(np.load(examples / "small_input.npy")) == OK
    assert (client.run(), client.run()) == (OK, OK)
    assert {len(mask) for mask in onert_masks("self")} == {1}
    assert own_thread() == before
