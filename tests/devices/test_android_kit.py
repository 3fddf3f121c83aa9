"""The native Android kit: the real Maven against repositories of our own, and made-up AAR files.

No NDK is to be had, so the base is made up too, or built by a stand-in.
"""

import json
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support.devices import write_script
from tests.support.kits import (
    ARM64,
    HEXAGON,
    X86_64,
    Installation,
    library,
    registry,
    snapshot,
    stand_in_ndk,
    zipped,
)
from tests.support.models import scaling
from tests.support.product import ROOT, nnlap, run

ANDROID = "android-arm64"
MANIFEST = json.loads((ROOT / "src/device/engine/manifest.json").read_text())
CHOICES = {
    name: list(some) for e in MANIFEST if e["aar"] for name, some in e["aar"]["choices"].items()
}
(LITERT, GPU), (ORT,), (ORT_QNN, QNN) = (CHOICES[name] for name in ("litert", "ort", "ort:qnn"))
(CLASSIC,) = CHOICES["litert:interpreter"]
HOLDINGS = {
    CLASSIC: ["libtensorflowlite_jni.so"],
    LITERT: ["libLiteRt.so"],
    GPU: ["libLiteRtClGlAccelerator.so"],
    ORT: ["libonnxruntime.so", "libonnxruntime4j_jni.so"],
    ORT_QNN: ["libonnxruntime.so", "libonnxruntime4j_jni.so"],
    QNN: ["libQnnHtpV73Skel.so", "libQnnHtp.so", "libQnnHtpV73Stub.so", "libQnnSystem.so"],
}
SITE = Path(sysconfig.get_path("purelib"))


def aar(artifact, abi="arm64-v8a", machine=ARM64):
    entries = {"classes.jar": "", "LICENSE": f"terms of {artifact}"}
    for name in HOLDINGS[artifact]:
        entries[f"jni/{abi}/{name}"] = library(artifact, HEXAGON if "Skel" in name else machine)
        entries[f"jni/x86_64/{name}"] = library("another", X86_64)
    return zipped(entries)


def path_of(artifact, extension="aar"):
    group, name, version = artifact.split(":")
    return f"/{group.replace('.', '/')}/{name}/{version}/{name}-{version}.{extension}"


def publish(repository, artifact, contents):
    """It depends on a Java library that is nowhere, and that a kit must not need."""
    named = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>".format
    repository.files[path_of(artifact)] = contents
    repository.files[path_of(artifact, "pom")] = (
        f"<project><modelVersion>4.0.0</modelVersion>{named(*artifact.split(':'))}"
        f"<packaging>aar</packaging><dependencies><dependency>{named('java', 'only', 1)}"
        "</dependency></dependencies></project>"
    ).encode()


def own_aar(artifact):
    file = Path(Path(path_of(artifact)).name)
    file.write_bytes(aar(artifact))
    return file


@pytest.fixture(autouse=True)
def central(monkeypatch, tmp_path):
    """It stands for every repository but the one that a test names, and has Debian's plug-ins."""
    with registry(Path("/usr/share/maven-repo")) as server:
        (tmp_path / "home/.m2").mkdir(parents=True)
        (tmp_path / "home/.m2/settings.xml").write_text(
            "<settings><mirrors><mirror><id>ours</id><mirrorOf>*,!nnlap-1</mirrorOf>"
            f"<url>{server.url}</url></mirror></mirrors></settings>"
        )
        monkeypatch.setenv("MAVEN_OPTS", f"-Duser.home={tmp_path}/home -XX:TieredStopAtLevel=1")
        monkeypatch.setenv("MAVEN_SKIP_RC", "1")
        monkeypatch.setenv("PIP_NO_INDEX", "1")
        monkeypatch.delenv("ANDROID_NDK", raising=False)
        for artifact in (ORT, ORT_QNN, QNN):
            publish(server, artifact, aar(artifact))
        yield server


@pytest.fixture
def google():
    with registry() as server:
        for artifact in (LITERT, GPU):
            publish(server, artifact, aar(artifact))
        yield server


@pytest.fixture
def installed(tmp_path):
    installation = Installation(tmp_path / "prefix")
    installation.add_base(ANDROID)
    return installation


def libraries(installed):
    """By its path, the artifact that each came from."""
    engines = installed.engines(ANDROID)
    return {name: engines[name][20:].decode() for name in engines if name.endswith(".so")}


def test_the_kit_gets_litert_with_its_gpu_accelerator_and_either_onnx_runtime(installed, google):
    assert "litert is left out" in installed("kit", ANDROID).stderr
    ort = {"onnxruntime/capi/libonnxruntime.so": ORT}
    assert libraries(installed) == ort

    said = installed("kit", ANDROID, "--repository", google.url).stderr
    assert f"{LITERT}, {GPU}" in said
    assert ORT not in said
    litert = {
        "ai_edge_litert/libLiteRt.so": LITERT,
        "ai_edge_litert/libLiteRtClGlAccelerator.so": GPU,
    }
    assert libraries(installed) == litert | ort

    installed("kit", ANDROID, "ort:qnn")
    qnn = {f"onnxruntime/capi/{name}": QNN for name in HOLDINGS[QNN]}
    assert libraries(installed) == litert | dict.fromkeys(ort, ORT_QNN) | qnn
    licences = {
        text.decode() for name, text in installed.engines(ANDROID).items() if "LICENSE" in name
    }
    assert licences == {f"terms of {artifact}" for artifact in (LITERT, GPU, ORT_QNN, QNN)}


def only_another_version(repository):
    repository.files.clear()
    publish(repository, LITERT, aar(LITERT))
    publish(repository, GPU.rpartition(":")[0] + ":0.1", aar(GPU))


FAULTS = {
    "Checksum validation failed": lambda it: it.files.update({f"{path_of(GPU)}.sha1": b"0" * 40}),
    "Could not find artifact com.google.ai.edge.litert:litert-gpu:aar": only_another_version,
    "holds no arm64 library": lambda it: publish(it, GPU, aar(GPU, abi="armeabi-v7a")),
}


@pytest.mark.parametrize("complaint", FAULTS)
def test_a_faulty_repository_is_told_of_and_the_old_kit_stays(installed, google, complaint):
    installed("kit", ANDROID, own_aar(ORT))
    before = snapshot(installed.kits)
    FAULTS[complaint](google)
    said = installed("kit", ANDROID, "litert", "--repository", google.url, status=3).stderr
    assert complaint in said
    assert snapshot(installed.kits) == before


def test_an_artifact_that_maven_cannot_find_needs_its_repository(installed):
    said = installed("kit", ANDROID, "litert", status=3).stderr
    assert "--repository URL" in said
    assert f"{GPU} from Google's Maven repository" in said


def test_without_maven_it_says_what_to_fetch_and_those_files_make_the_kit(installed):
    no_maven = {"PATH": str(Path.cwd())}
    said = installed("kit", ANDROID, "ort:qnn", status=3, env=no_maven).stderr
    assert "no mvn" in said
    installed(
        "kit",
        ANDROID,
        *map(own_aar, re.findall(r"com\.\S+", said.partition("hint:")[2])),
        env=no_maven,
    )
    assert set(libraries(installed).values()) == {ORT_QNN, QNN}


def test_the_interpreters_aar_takes_literts_place(installed, google):
    installed("kit", ANDROID, "litert", "--repository", google.url)
    publish(google, CLASSIC, aar(CLASSIC))
    installed("kit", ANDROID, "litert:interpreter")
    ours = {name: text for name, text in libraries(installed).items() if "litert" in name}
    assert ours == {"ai_edge_litert/libLiteRt.so": CLASSIC}


def test_an_aar_with_another_machines_library_is_refused(installed):
    Path("mine.aar").write_bytes(aar(ORT, machine=X86_64))
    assert "no arm64 library" in installed("kit", ANDROID, "mine.aar", status=2).stderr


def as_this_machines_kit(installed, name, real_library):
    """An AAR's library cannot run here, so this machine's own takes its place in the kit."""
    kit = (installed.kits / ANDROID).rename(installed.kits / "linux-x86_64")
    for path, real in [
        ("bin/nnlap-runner", ROOT / "build/bin/nnlap-runner"),
        (f"lib/nnlap/engines/{name}", real_library),
    ]:
        (kit / path).unlink()
        (kit / path).symlink_to(real)
    return kit, ["-d", "cmd:env", "--device-folder", "staged"]


def test_a_result_has_the_version_of_the_aar(installed):
    installed("kit", ANDROID, own_aar(LITERT).rename("litert-9.8.7-rc1.aar"))
    name = "ai_edge_litert/libLiteRt.so"
    _, device = as_this_machines_kit(installed, name, SITE / name)
    assert run(scaling(), *device)["backend"]["version"] == "9.8.7-rc1"


def test_qnns_libraries_are_staged_and_loaded_only_for_qnn(installed, examples):
    installed("kit", ANDROID, own_aar(ORT_QNN), own_aar(QNN))
    real = next(SITE.glob("onnxruntime/capi/libonnxruntime.so*"))
    kit, device = as_this_machines_kit(installed, "onnxruntime/capi/libonnxruntime.so", real)
    Path("htp.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\n"
        "__attribute__((constructor)) static void tell(void) {\n"
        f'  FILE* file = fopen("{Path.cwd()}/told", "w");\n'
        '  fputs(getenv("ADSP_LIBRARY_PATH"), file);\n  fclose(file);\n}\n'
    )
    htp = kit / "lib/nnlap/engines/onnxruntime/capi/libQnnHtp.so"
    subprocess.run(["cc", "-shared", "-fPIC", "htp.c", "-o", htp], check=True)

    run(examples / "small.onnx", *device)
    assert not list(Path("staged").rglob("libQnn*"))
    # This machine's ONNX Runtime has no QNN, so it goes no further than the libraries.
    said = nnlap("run", examples / "small.onnx", "-b", "ort:qnn", *device, status=2).stderr
    assert "no variant named 'qnn'" in said
    assert Path(Path("told").read_text().split(";")[0], "libQnnHtpV73Skel.so").exists()


@pytest.fixture
def source():
    """It has nnlap's presets and version, and a runner that is quick to build."""
    folder = Path("the source")
    for name in ("CMakePresets.json", "src/core/base/version.h"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    (folder / "runner.c").write_text("int main(void) { return 0; }\n")
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(nnlap C)\n"
        "add_executable(nnlap-runner runner.c)\ninstall(TARGETS nnlap-runner)\n"
    )
    return folder


def test_the_base_is_built_from_the_source_which_the_kit_remembers(installed, source):
    shutil.rmtree(installed.prefix / "lib/nnlap/kit-bases")
    making = ["kit", ANDROID, own_aar(ORT)]
    assert "--source FOLDER" in installed(*making, status=3).stderr
    assert "ANDROID_NDK is not set" in installed(*making, "--source", source, status=2).stderr
    ndk = stand_in_ndk()
    assert "not nnlap's source" in installed(*making, "--source", ".", status=2, env=ndk).stderr

    before = snapshot(source)
    installed(*making, "--source", source, env=ndk)
    assert (installed.kits / ANDROID / "bin/nnlap-runner").read_bytes()[18] == ARM64
    assert snapshot(source) == before

    (source / "runner.c").write_text("#error no good\n")
    assert "no good" in installed("kit", ANDROID, status=3, env=ndk).stderr
    (source / "src/core/base/version.h").write_text('kVersion = "0.0.1"')
    assert "another version" in installed("kit", ANDROID, status=2, env=ndk).stderr


@pytest.mark.xdist_group("arm64")
def test_a_phone_prefers_the_native_kit_and_is_told_if_that_is_stale(installed, strict_phone):
    def connect(command="backends", *more):
        return installed(command, "-d", "adb", *more, status=3).stderr

    installed.add_base("linux-arm64")
    Path("mine.whl").write_bytes(zipped({"onert/native/libonert.so": library("")}))
    installed("kit", "linux-arm64", "mine.whl")
    assert "first linux-arm64 runner" in connect()
    installed("kit", ANDROID, own_aar(ORT))
    assert "first android-arm64 runner" in connect()
    base = installed.add_base(ANDROID, "second")
    assert "second android-arm64 runner" in connect()

    shutil.rmtree(base)
    installed.change_record(ANDROID, version="0.0.1")
    said = connect()
    assert "since it is from nnlap 0.0.1, and cannot be made again" in said
    assert f"or remove {installed.kits / ANDROID}" in said
    assert "first linux-arm64 runner" in connect("exec", "--", "true")

    (installed.kits / ANDROID / "kit.json").unlink()
    write_script(installed.kits / ANDROID / "bin/nnlap-runner", "echo by hand >&2; exit 1")
    assert "by hand" in connect()
