"""Fills a folder with the licences and the sources of the Debian packages that hold some files."""

import argparse
import re
import shutil
import subprocess
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path

COMMON = Path("/usr/share/common-licenses")
NOTICES = Path("usr/share/doc")

INTRODUCTION = """\
The programs and libraries beside this folder hold code from the Debian packages below, unchanged.
PACKAGE.txt has each one's copyright notices. Where it points into /usr/share/common-licenses, that
text is in common-licenses here.

Each line names a package, and the source that it was built from. `apt-get source NAME=VERSION`
fetches a source, and Debian's snapshot archive keeps the versions that its mirrors have dropped.

The GNU LGPL lets you replace the libraries that it covers. Those in a kit's lib/nnlap/system are
plain files. For those that are linked statically, build nnlap again from its source against your
own, as its docs/development.md describes.
"""


@dataclass(frozen=True, order=True)
class Package:
    name: str
    sources: str
    notice: Path

    @classmethod
    def described_by(cls, control: str, root: Path) -> "Package":
        fields = HeaderParser().parsestr(control)
        name = fields["Package"]
        source, _, version = fields.get("Source", name).partition(" ")
        sources = [(source, version.strip("()") or fields["Version"])]
        sources += re.findall(r"([^\s,]+) \(= ([^)]+)\)", fields.get("Built-Using", ""))
        notice = root / NOTICES / name / "copyright"
        if not notice.exists():  # It may link into a package that was not unpacked.
            notice = "/" / NOTICES / name / "copyright"
        return cls(name, " ".join(map("=".join, sources)), notice)


def dpkg_query(*arguments: str | Path) -> str:
    """Nothing, on a system that is not Debian's."""
    if shutil.which("dpkg-query") is None:
        return ""
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout


def installed_owners(files: list[Path]) -> dict[Path, Package]:
    # dpkg knows some files of /usr/lib by their older paths, in /lib.
    paths = {str(file).removeprefix(prefix): file for file in files for prefix in ("", "/usr")}
    lines = re.findall(r"^([^\s,]+): (/.*)$", dpkg_query("--search", *paths), re.MULTILINE)
    return {
        paths[path]: Package.described_by(dpkg_query("--status", name), Path("/"))
        for name, path in lines
    }


def unpacked_packages(root: Path) -> list[Package]:
    return [Package.described_by(path.read_text(), root) for path in (root / "packages").iterdir()]


def gather(folder: Path, files: list[Path], unpacked: Path | None) -> None:
    files = [file.resolve() for file in files]
    installed = [file for file in files if not (unpacked and file.is_relative_to(unpacked))]
    owners = installed_owners(installed)
    packages = {*owners.values(), *(unpacked_packages(unpacked) if unpacked else [])}

    shutil.rmtree(folder, ignore_errors=True)
    (folder / COMMON.name).mkdir(parents=True)
    lines = [INTRODUCTION]
    lacking = [str(file) for file in installed if file not in owners]
    for package in sorted(packages):
        lines.append(f"{package.name:32} {package.sources}")
        if not package.notice.exists():
            lacking.append(package.name)
            continue
        shutil.copyfile(package.notice, folder / f"{package.name}.txt")
        text = package.notice.read_text(errors="replace")
        for name in re.findall(r"common-licenses/([\w.-]*\w)", text):
            if (COMMON / name).exists():
                shutil.copyfile(COMMON / name, folder / COMMON.name / name)
    if lacking:
        warning = ["No licence was found for these. Add theirs before you pass this on:", *lacking]
        print(*warning, sep="\n  ")
        lines += ["", *warning]
    (folder / "README.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unpacked", help="a folder that unpack-debian-packages filled")
    parser.add_argument("folder", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    given = parser.parse_args()
    gather(given.folder, given.files, Path(given.unpacked).resolve() if given.unpacked else None)
