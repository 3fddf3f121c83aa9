"""Downloads the makers' AAR files with Maven, which knows the user's mirrors, logins and proxy."""

import shutil
from pathlib import Path
from xml.sax.saxutils import escape

from .catalog import Choice
from .telling import ENGINE, KitError, excerpt, follow, note, progress

GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.5.0:copy-dependencies"
PATIENCE_MS = 30_000  # For a silent server; Maven's own is half an hour.


def download(choices: list[Choice], repositories: list[str], scratch: Path) -> dict[str, Path]:
    """By artifact, its AAR."""
    artifacts = [artifact for choice in choices for artifact in choice.packages]
    if (maven := shutil.which("mvn")) is None:
        message = f"there is no mvn to download {', '.join(artifacts)} with"
        raise KitError(message, f"install Maven. Or {by_hand(choices)}", ENGINE)

    folder = scratch / "maven"
    folder.mkdir()
    (folder / "pom.xml").write_text(project(artifacts, repositories), encoding="utf-8")
    files = {a: folder / "aars" / "{}-{}.aar".format(*a.split(":")[1:]) for a in artifacts}

    def look(printed: str) -> None:
        arrived = [line for line in printed.splitlines() if "Downloaded" in line and ".aar" in line]
        progress("the AAR files", len(arrived) / (len(artifacts) + 1))

    # Without --update-snapshots, Maven remembers for a day that it did not find an artifact.
    command = [maven, "--batch-mode", "--strict-checksums", "--update-snapshots"]
    command += [f"--file={folder}/pom.xml", f"-DoutputDirectory={folder}/aars"]
    command += [
        f"-D{key}={PATIENCE_MS}" for key in ("maven.wagon.rto", "aether.connector.requestTimeout")
    ]
    ended = follow([*command, GOAL], folder, look)
    if not ended.succeeded:
        # The first error has the cause, after the name of the goal and of our project.
        errors = [line for line in ended.lines if "[ERROR]" in line] or ended.lines[-1:]
        causes = [
            error.rpartition("nnlap:kit:pom:0: ")[2].partition(" -> [")[0] for error in errors
        ]
        hint = by_hand(choices)
        if not repositories and any(choice.repository for choice in choices):
            hint = f"name the repository with --repository URL. Or {hint}"
        raise KitError(f"Maven could not download the engines{excerpt(causes[:1])}", hint, ENGINE)
    progress("the AAR files", 1)
    for artifact, file in files.items():
        note(f"downloaded {artifact} ({file.stat().st_size / 1e6:.1f} MB)")
    return files


def by_hand(choices: list[Choice]) -> str:
    places = "; ".join(
        f"{' and '.join(choice.packages)} from {choice.repository or 'Maven Central'}"
        for choice in choices
    )
    return (
        f"fetch these AAR files, at these or other versions: {places}. "
        "Then run `nnlap kit android-arm64 FILE.aar ...`"
    )


def project(artifacts: list[str], repositories: list[str]) -> str:
    """One that depends on the artifacts, and not on the Java libraries that they depend on."""
    dependencies = "".join(
        "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
        "<type>aar</type><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId>"
        "</exclusion></exclusions></dependency>".format(*artifact.split(":"))
        for artifact in artifacts
    )
    places = "".join(
        f"<repository><id>nnlap-{number}</id><url>{escape(url)}</url></repository>"
        for number, url in enumerate(repositories, 1)
    )
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>nnlap</groupId>"
        "<artifactId>kit</artifactId><version>0</version><packaging>pom</packaging>"
        f"<dependencies>{dependencies}</dependencies><repositories>{places}</repositories></project>"
    )
