"""nnpackage and circle."""

import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from tests.support import models
from tests.support.models import CONNECTED, package
from tests.support.product import nnlap, refusal, run


@pytest.mark.parametrize("minor", [0, 1, 2])
def test_a_package_of_one_model_goes_to_onert(minor):
    result = run(package(minor), "-i", "1 2", "--expect", "3 6")
    assert result["backend"]["spec"] == "onert:cpu,threads=1"


@pytest.mark.parametrize("backend", ["onert", "litert", "openvino"])
def test_connected_models_run_as_one(backend):
    result = run(package(), "-b", backend, "-i", "10 20", "-i", "1 2", "--expect", "57 114")
    assert result["check"]["status"] == "pass"


def test_inspect_shows_each_model():
    model = nnlap("inspect", package(), "--json", "-").document["model"]
    assert [signature["file"] for signature in model["signatures"]] == CONNECTED["models"]
    assert len(model["connections"]) == 2


@pytest.mark.parametrize("inside", [".", "package"])
def test_a_zip_with_or_without_its_folder(inside):
    root = package() if inside == "." else Path(package()).parent
    shutil.make_archive("archive", "zip", root, inside)
    assert run("archive.zip", "-i", "10 20", "-i", "1 2", "--expect", "57 114")["status"] == "ok"


@pytest.mark.parametrize(("expected", "status"), [([3, 6], 0), ([3, 7], 1)])
def test_a_packages_own_test_data_is_used(expected, status):
    folder = package(0)
    for name, values in [("input", [1, 2]), ("expected", expected)]:
        with h5py.File(f"{folder}/metadata/tc/{name}.h5", "w") as file:
            file["value/0"] = np.array([values], ">f4")
    assert run(folder, status=status)["inputs"][0]["source"].endswith("input.h5")
    assert "expect" not in run(folder, "-i", "5 5")


def test_the_configuration_fills_in_what_the_user_left_out():
    folder = package(
        1, b'\xef\xbb\xbf# tuned\r\nBACKENDS="acl_cl;cpu"\r\nNUM_THREADS = 2\r\nTRACING_MODE=1\r\n'
    )
    result = run(folder)
    assert result["backend"]["spec"] == "onert:cpu,threads=2"
    assert "only cpu was used" in result["notes"][0]
    assert "TRACING_MODE was not applied" in result["notes"][1]
    assert run(folder, "-b", "onert,threads=1")["backend"]["threads"] == 1
    assert "BACKENDS=acl_cl" in refusal(package(1, b"BACKENDS=acl_cl"), status=3)


@pytest.mark.parametrize("backend", ["onert", "litert"])
def test_a_manifest_from_notepad_reads_the_same(backend):
    chain = {
        "models": ["double.circle", "triple.tflite"],
        "model-types": ["circle", "tflite"],
        "pkg-inputs": ["0:0:0"],
        "pkg-outputs": ["1:0:0"],
        "model-connect": [{"from": "0:0:0", "to": ["1:0:0"]}],
    }
    manifest = Path(package(**chain), "metadata/MANIFEST")
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    result = run("package", "-b", backend, "-i", "1 2", "--expect", "6 12")
    assert any("handing" in note for note in result["notes"]) == (backend != "onert")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"models": ["../outside.tflite"]}, "'../outside.tflite' leads out"),
        ({"models": ["link.tflite"]}, "'link.tflite' leads out"),
        ({"models": ["absent.tflite"]}, "'absent.tflite', which is not in"),
        ({"configs": ["../../outside.tflite"]}, "leads out"),
        ({"pkg-outputs": ["7:0:0"]}, "'7:0:0' dangles"),
        ({"pkg-outputs": ["0:0:4"]}, "'0:0:4' dangles"),
        ({"pkg-inputs": ["2:0:0"]}, "'1:0:1' dangles"),
        ({"pkg-inputs": ["2:0:0", "1:0:1", "0:0:0"]}, "'0:0:0' is supplied twice"),
        (
            {"model-connect": [*CONNECTED["model-connect"], {"from": "0:0:0", "to": ["2:0:0"]}]},
            "cycle",
        ),
    ],
)
def test_a_broken_package_is_refused_by_name(fields, named):
    folder = package(**fields)
    Path(folder, "link.tflite").symlink_to(Path(models.scaling(name="outside.tflite")).resolve())
    assert named in refusal(folder)


def test_a_zip_cannot_climb_out(tmp_path):
    shutil.make_archive("archive", "zip", package())
    with zipfile.ZipFile("archive.zip", "a") as archive:
        archive.writestr("../../escaped", "text")
    (tmp_path / "scratch").mkdir()
    assert "../../escaped" in refusal("archive.zip", env={"TMPDIR": str(tmp_path / "scratch")})
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("backend", ["onert", "litert", "openvino", "iree"])
def test_circle_runs_on_every_engine(backend):
    result = run(models.scaling(name="model.circle"), "-b", backend, "-i", "1 2", "--expect", "2 4")
    assert any("rewritten" in note for note in result["notes"]) == (backend != "onert")


def test_an_operator_that_only_circle_has_is_named():
    writer = models.TfliteWriter()
    models.add_scaling_graph(writer, 2)
    (code,) = writer.model.operatorCodes
    code.builtinCode = code.deprecatedBuiltinCode = -2
    assert "INSTANCE_NORM" in refusal(models.save(writer, "model.circle"), "-b", "litert")


def test_without_onert_a_package_runs_on_litert():
    library = Path(run(models.scaling())["backend"]["library"])
    Path("engines").mkdir()
    Path("engines/ai_edge_litert").symlink_to(library.parent)
    result = run(package(0), env={"NNLAP_ENGINE_PATH": "engines"})
    assert result["backend"]["engine"] == "litert"
    assert "onert is not installed" in result["notes"][0]
