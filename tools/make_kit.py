"""Gathers a device kit: nnlap's runner and libnnlap for a platform, with its engines' libraries."""

import argparse
import fnmatch
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

ARM64_MACHINE = (183).to_bytes(2, "little")  # In an ELF header.

ENGINES = {
    engine["name"]: engine
    for engine in json.loads((ROOT / "src/device/engine/manifest.json").read_text())
}
WHEELS = [name for name, engine in ENGINES.items() if engine["arm64_wheel"]]
AARS = {name: engine["aar"] for name, engine in ENGINES.items() if engine["aar"]}

WHEEL_FILES = [
    *(
        pattern
        for engine in ENGINES.values()
        for key in ("files", "accelerator_files", "bundled_files")
        for pattern in engine[key]
    ),
    "*.dist-info/METADATA",
    "*LICENSE*",
]
# The newest glibc that a wheel may need is that of the Debian release which builds the runner.
WHEEL_PLATFORMS = ["manylinux2014_aarch64"] + [f"manylinux_2_{n}_aarch64" for n in range(17, 37)]


def call(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, cwd=ROOT)


def pinned_version(engine: str) -> str:
    """The one that is tested on this machine too."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    pins: dict[str, str] = dict(pin.split("==") for group in groups for pin in group if "==" in pin)
    return pins[ENGINES[engine]["wheel"]]


def download(engine: str, android: bool, repository: str | None, folder: Path) -> None:
    version = pinned_version(engine)
    if android:
        artifact = f"-Dartifact={AARS[engine]['artifact']}:{version}:aar"
        extra = [f"-DremoteRepositories={repository}"] if repository else []
        call("mvn", "--quiet", "dependency:get", "-Dtransitive=false", artifact, *extra)
        call("mvn", "--quiet", "dependency:copy", artifact, f"-DoutputDirectory={folder}")
    else:
        options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--only-binary=:all:"]
        options += [f"--platform={platform}" for platform in WHEEL_PLATFORMS]
        call(
            sys.executable,
            "-m",
            "pip",
            "download",
            *options,
            "-d",
            folder,
            f"{ENGINES[engine]['wheel']}=={version}",
        )


def is_arm64(library: Path) -> bool:
    with library.open("rb") as file:
        return file.read(20)[18:] == ARM64_MACHINE


def is_for_kits(name: str) -> bool:
    """A pattern that names a folder stands for all that the folder holds."""
    return any(fnmatch.fnmatch(name, p) or fnmatch.fnmatch(name, f"{p}/*") for p in WHEEL_FILES)


def unpack(archive: Path, engines: Path) -> None:
    libraries = []
    with zipfile.ZipFile(archive) as contents:
        names = contents.namelist()
        for name in names:
            if archive.suffix == ".whl" and is_for_kits(name):
                libraries.append(Path(contents.extract(name, engines)))
        for engine, aar in AARS.items():
            folder = Path(ENGINES[engine]["files"][0]).parent  # Where the runner looks.
            for name in fnmatch.filter(names, f"jni/arm64-v8a/{aar['libraries']}"):
                libraries.append(engines / folder / Path(name).name)
                libraries[-1].parent.mkdir(parents=True, exist_ok=True)
                libraries[-1].write_bytes(contents.read(name))
    if not any(".so" in library.name and is_arm64(library) for library in libraries):
        sys.exit(f"{archive.name} holds no arm64 library of an engine that nnlap knows")


def kits_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nnlap"
    return Path(
        os.environ.get("NNLAP_KITS") or Path(os.environ.get("NNLAP_CACHE") or cache) / "kits"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platform", choices=["linux-arm64", "android-arm64"])
    parser.add_argument("engines", nargs="*", help=f"{', '.join(WHEELS)}, or a .whl or .aar file")
    parser.add_argument("--repository", help="a further Maven repository, such as Google's")
    arguments = parser.parse_args()
    android = arguments.platform.startswith("android")
    known = [*AARS] if android else WHEELS
    if android and "ANDROID_NDK" not in os.environ:
        sys.exit("set ANDROID_NDK to the folder of an Android NDK")
    out_of_reach = [
        name for name in known if android and AARS[name]["repository"] and not arguments.repository
    ]
    engines = arguments.engines or [name for name in known if name not in out_of_reach]
    suffix = ".aar" if android else ".whl"
    for engine in engines:
        if engine not in known and not (engine.endswith(suffix) and zipfile.is_zipfile(engine)):
            sys.exit(f"{engine} is neither one of {', '.join(known)} nor a {suffix} file")
        if engine in out_of_reach:
            repository = AARS[engine]["repository"]
            sys.exit(f"{engine}'s AAR is in {repository}: name that with --repository URL")

    call("cmake", "--preset", arguments.platform)
    call("cmake", "--build", "--preset", arguments.platform)
    kit = kits_folder().absolute() / arguments.platform
    kit.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kit.parent) as scratch:
        draft, downloads = Path(scratch, "kit"), Path(scratch, "downloads")
        downloads.mkdir()
        call("cmake", "--install", f"build/{arguments.platform}", "--strip", "--prefix", draft)
        for engine in engines:
            if engine in known:
                download(engine, android, arguments.repository, downloads)
            else:
                shutil.copy(engine, downloads)
        for archive in downloads.iterdir():
            unpack(archive, draft / "lib/nnlap/engines")
        shutil.rmtree(kit, ignore_errors=True)
        draft.rename(kit)
    print(f"The kit is in {kit}")


if __name__ == "__main__":
    main()
