"""Takes from a wheel or an AAR what a kit needs: libraries, licences and the version."""

import re
import shutil
import zipfile
import zlib
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .catalog import Engine
from .telling import KitError

AAR_FOLDER = PurePosixPath("jni/arm64-v8a")
ELF_MAGIC = b"\x7fELF"
ELF_ARM64 = (183).to_bytes(2, "little")


class Unpacked(NamedTuple):
    # The engine whose library it holds. For a plug-in, a name that its other versions share.
    slot: str
    files: dict[str, Path]  # By their paths in the kit's folder of engines.


def unpack(archive: Path, engines: list[Engine], folder: Path) -> Unpacked:
    try:
        with zipfile.ZipFile(archive) as contents:
            names = [entry.filename for entry in contents.infolist() if not entry.is_dir()]
            for name in names:
                if {"", ".", ".."} & set(name.split("/")):
                    raise KitError(f"{archive.name} has a path that leads out of it: {name}")
            is_aar = archive.suffix == ".aar"
            places = aar_places(archive, names, engines) if is_aar else wheel_places(names, engines)
            files = {place: folder / place for place in places}
            for place, name in places.items():
                files[place].parent.mkdir(parents=True, exist_ok=True)
                with contents.open(name) as source, files[place].open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise KitError(f"{archive.name} cannot be unpacked: {error}", "fetch it again") from error

    # Only one library of a plug-in need be arm64: QNN's also has some for the Hexagon.
    libraries = [path for path in files if any(engine.is_library(path) for engine in engines)]
    if not any(is_arm64(files[path]) for path in libraries or files):
        raise KitError(
            f"{archive.name} holds no arm64 library of an engine that nnlap knows",
            f"it must have one in {AAR_FOLDER}" if is_aar else "fetch the wheel for aarch64",
        )
    engine = holder_of(libraries, engines)
    if is_aar:
        # An engine that cannot tell its own version is given it as a wheel's is, by this record.
        record = f"{aar_record(archive, engine)}/METADATA"
        files[record] = folder / record
        files[record].parent.mkdir(exist_ok=True)
        name, version = name_and_version(archive)
        files[record].write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    return Unpacked(engine.name if engine else name_and_version(archive)[0], files)


def holder_of(paths: list[str], engines: list[Engine]) -> Engine | None:
    return next((engine for engine in engines if any(map(engine.is_library, paths))), None)


def is_arm64(file: Path) -> bool:
    with file.open("rb") as stream:
        header = stream.read(20)
    return header.startswith(ELF_MAGIC) and header[18:] == ELF_ARM64


def is_licence(name: str) -> bool:
    return re.search(r"licen[cs]e|notice|copying", name, re.IGNORECASE) is not None


def name_and_version(archive: Path) -> tuple[str, str]:
    """From a file's name, as Maven or pip gives it."""
    version = r"\d[\w.+-]*" if archive.suffix == ".aar" else r"\d[\w.+]*"
    found = re.match(rf"(.+?)-({version})", archive.stem)
    return (found[1], found[2]) if found else (archive.stem, "unknown")


def wheel_places(names: list[str], engines: list[Engine]) -> dict[str, str]:
    """By its path in the kit, each entry that is kept."""
    return {
        name: name
        for name in names
        if any(engine.needs(name) for engine in engines)
        or fnmatchcase(name, "*.dist-info/METADATA")
        or is_licence(name)
    }


def aar_places(archive: Path, names: list[str], engines: list[Engine]) -> dict[str, str]:
    """Libraries go where their engine's wheel has them, since the runner looks there."""
    places = {
        str(engine.library_folder / path.name): str(path)
        for engine in engines
        for path in map(PurePosixPath, names)
        if path.parent == AAR_FOLDER and any(path.match(p) for p in engine.aar_libraries)
    }
    for engine in engines:
        if (older := f"{AAR_FOLDER}/{engine.older_aar_library}") in names:
            places.setdefault(engine.patterns[0], older)
    record = aar_record(archive, holder_of(list(places), engines))
    return places | {f"{record}/licenses/{name}": name for name in names if is_licence(name)}


def aar_record(archive: Path, engine: Engine | None) -> str:
    name, version = name_and_version(archive)
    return f"{engine.distribution if engine else name.replace('-', '_')}-{version}.dist-info"
