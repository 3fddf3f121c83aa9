"""Gathers the draft of a kit: a base, the earlier kit's engines, and those that are asked for.

nnlap runs this under the kit's lock. The earlier kit is only read, and nnlap
puts the draft in its place.
"""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from . import from_maven, from_pip, from_source
from .catalog import Catalog, Choice
from .own_files import RECORD, carry_over, outside_engines, require_kit_or_nothing
from .parts import ENGINES_FOLDER, Contents, Part, read_contents
from .telling import ENGINE, KitError, as_json, note, tell, without_secrets
from .unpacking import Unpacked, unpack


class Order(argparse.Namespace):
    """What nnlap asks for; gathering.cc writes it."""

    platform: str
    engine: list[str]  # Names of choices, and files.
    repository: list[str]
    with_nnlap: bool
    link: list[str]  # To the kit's own nnlap.
    base: Path | None  # One of these two is given.
    source: Path | None
    earlier: Path  # Where the kit is, or will be.
    draft: Path
    # For the record, by which nnlap tells later whether the kit is current.
    version: str
    protocol: str
    recipe: str

    @property
    def is_android(self) -> bool:
        return self.platform.startswith("android")


def read_order() -> Order:
    parser = argparse.ArgumentParser()
    for name in ("platform", "version", "protocol", "recipe"):
        parser.add_argument(f"--{name}", required=True)
    for name in ("base", "source", "earlier", "draft"):
        parser.add_argument(f"--{name}", type=Path)
    for name in ("engine", "repository", "link"):
        parser.add_argument(f"--{name}", action="append", default=[])
    parser.add_argument("--with-nnlap", action="store_true")
    return parser.parse_args(namespace=Order())


class Gathering:
    def __init__(self, order: Order, scratch: Path) -> None:
        self.order = order
        self.scratch = scratch
        self.catalog = Catalog(scratch, order.is_android)
        self.earlier = read_record(order.earlier)
        self.repositories = order.repository or self.earlier.get("repositories", [])
        self.links = order.link if order.with_nnlap else self.earlier.get("links")
        self.glibc = (
            from_pip.carried_glibc(order.base) if order.base and not order.is_android else 0
        )
        self.archives = 0

    def run(self) -> None:
        order = self.order
        # All that can be refused comes before the slow steps.
        require_kit_or_nothing(order.earlier)
        asked = self.read_words()
        if order.source:
            from_source.require_tools(order.source, order.version)
        self.require_nnlap()

        contents = read_contents(
            order.earlier, self.earlier.get("engines", []), self.catalog.engines
        )
        wanted = self.wanted(contents, asked)
        contents.parts |= {slot: part for slot, part in asked.items() if isinstance(part, Part)}
        contents.parts |= self.download(wanted)
        base = order.base or from_source.build(Path(str(order.source)), self.scratch)
        self.assemble(base, contents)
        for slot, part in contents.parts.items():
            if part.choice is None and slot not in asked:
                self.tell_of_kept(part)

    def read_words(self) -> dict[str, Part | Choice]:
        """By slot, what the user named. Files are unpacked at once."""
        suffix = ".aar" if self.order.is_android else ".whl"
        asked: dict[str, Part | Choice] = {}
        words: dict[str, str] = {}
        for word in dict.fromkeys(self.order.engine):
            found: Part | Choice
            if word in self.catalog.choices:
                found = self.catalog.choices[word]
                slot = found.engine
            elif word.endswith(suffix):
                found = self.own_part(Path(word))
                slot = found.slot
            else:
                raise KitError(
                    f"{word} is neither one of {', '.join(self.catalog.choices)} "
                    f"nor a {suffix} file"
                )
            if words.setdefault(slot, word) != word:
                raise KitError(
                    f"{words[slot]} and {word} are both {slot}, and a kit holds one build of it",
                    "give the other to a command with lib=PATH",
                )
            asked[slot] = found
        return asked

    def own_part(self, archive: Path) -> Part:
        if not archive.is_file():
            raise KitError(f"there is no file {archive}")
        if archive.suffix == ".whl":
            from_pip.check_tags(archive, self.glibc)
        slot, files = self.unpack(archive)
        return Part(slot, None, [archive.name], files)

    def unpack(self, archive: Path) -> Unpacked:
        self.archives += 1
        return unpack(archive, self.catalog.engines, self.scratch / f"files-{self.archives}")

    def require_nnlap(self) -> None:
        if self.links is None or (self.order.base and Path(self.order.base, "bin/nnlap").exists()):
            return
        lack = f"this nnlap has no build of itself for {self.order.platform}"
        if self.order.with_nnlap:
            hint = "the linux-arm64 kit can hold one, which runs on Android too"
            raise KitError(
                lack, hint if self.order.is_android else "install the wheel of `make wheel`"
            )
        note(f"{lack}, so the new kit has none")
        self.links = None

    def wanted(self, contents: Contents, asked: dict[str, Part | Choice]) -> list[Choice]:
        """What must be downloaded: whatever is chosen, and not yet there at its pinned version."""
        choices = self.catalog.choices
        chosen = {
            slot: choices[part.choice]
            for slot, part in contents.parts.items()
            if part.choice in choices and slot not in asked
        }
        chosen |= {slot: choice for slot, choice in asked.items() if isinstance(choice, Choice)}
        if not asked and (not contents.parts or self.order.repository):
            for choice in self.catalog.defaults():
                if choice.engine in contents.parts:
                    continue
                if choice.repository and not self.repositories:
                    note(
                        f"{choice.name} is left out: it is in {choice.repository}, "
                        "which you can name with --repository URL"
                    )
                else:
                    chosen[choice.engine] = choice
        for choice in self.catalog.needed_by(asked):
            if choice.engine not in contents.parts and choice.engine not in asked:
                chosen[choice.engine] = choice
        held = [part.packages for part in contents.parts.values()]
        return [choice for choice in chosen.values() if choice.packages not in held]

    def download(self, choices: list[Choice]) -> dict[str, Part]:
        if not choices:
            return {}
        packages = [package for choice in choices for package in choice.packages]
        tool = "Maven" if self.order.is_android else "pip"
        note(f"downloading with {tool}: {', '.join(packages).replace('==', ' ')}")
        if self.order.is_android:
            archives = from_maven.download(choices, self.repositories, self.scratch)
        else:
            archives = from_pip.download(packages, self.glibc, self.scratch)

        parts = {}
        for choice in choices:
            parts[choice.engine] = part = Part(choice.engine, choice.name, choice.packages, {})
            try:
                slots, files = zip(*(self.unpack(archives[p]) for p in part.packages), strict=True)
                if slots[0] != choice.engine:
                    raise KitError(f"{part.packages[0]} does not hold the library of {part.slot}")
            except KitError as error:
                raise KitError(error.message, "give a file of your own for it", ENGINE) from error
            for some in files:
                part.files |= some
        return parts

    def assemble(self, base: Path, contents: Contents) -> None:
        draft = self.order.draft
        copy_base(base, draft, with_nnlap=self.links is not None)
        for link in self.links or []:
            (draft / "bin" / link).symlink_to("nnlap")
        made = outside_engines(draft)
        carry_over(self.order.earlier, self.earlier.get("files", []), draft)
        for name, file in contents.files().items():
            link_or_copy(file, draft / ENGINES_FOLDER / name)
        record = {
            "version": self.order.version,
            "protocol": self.order.protocol,
            "recipe": self.order.recipe,
            "source": str(self.order.source or ""),
            # A kit may be handed on, so it holds no password.
            "repositories": [without_secrets(url) for url in self.repositories],
            "links": self.links,
            "files": made,
            "engines": [part.record(self.catalog.engines) for part in contents.parts.values()],
        }
        (draft / RECORD).write_bytes(as_json(record, indent=2))

    def tell_of_kept(self, part: Part) -> None:
        news = f"{part.slot} stays as it was, from {', '.join(part.packages)}"
        if part.slot in self.catalog.choices:
            news += f"; `nnlap kit {self.order.platform} {part.slot}` downloads the tested one"
        note(news)


def read_record(kit: Path) -> dict[str, Any]:
    """Empty where it is missing or damaged, and then all of the kit's engines are kept."""
    try:
        record: dict[str, Any] = json.loads((kit / RECORD).read_bytes())
        keys = {"name", "choice", "packages", "files", "checksum"}
        return record if all(keys <= part.keys() for part in record["engines"]) else {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def copy_base(base: Path, draft: Path, with_nnlap: bool) -> None:
    """The base may be read-only, and the kit must not be."""
    draft.mkdir()
    for path in sorted(base.rglob("*")):
        target = draft / path.relative_to(base)
        if target == draft / "bin/nnlap" and not with_nnlap:
            continue
        if path.is_symlink():
            target.symlink_to(path.readlink())
        elif path.is_dir():
            target.mkdir()
        else:
            shutil.copyfile(path, target)
            # An installer may have dropped the modes of a wheel's files.
            if target.parent.name == "bin" or target.name.startswith("ld-"):
                target.chmod(0o755)


def link_or_copy(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(file.resolve(), target)
    except OSError:
        shutil.copyfile(file, target)


def main(scratch: Path) -> None:
    """`scratch` has the manifest and pyproject.toml."""
    try:
        try:
            Gathering(read_order(), scratch).run()
        except OSError as error:
            raise KitError(f"cannot make the kit: {error}", status=ENGINE) from error
    except KitError as error:
        tell(error=error.message, hint=error.hint, status=error.status)
        sys.exit(error.status)
