"""What measuring through adb and ssh changes, with both on this machine's loopback."""

import os
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

from bench.harness import (
    CPU,
    MODELS,
    PROGRAMS,
    Finding,
    Ratio,
    alternate,
    measure,
    seconds_for,
)
from tests.support.devices import Phone, adb_server, ssh_server

DEVICES = ["adb", "ssh:board"]
STAGED_BYTES = 200_000_000


def medians() -> Iterator[Finding]:
    def median_on(device: str) -> float:
        options = ["-d", device, "--cpus", CPU, "--time", 0.25, "--warmup", 20, "--no-check"]
        return float(measure(MODELS / "two_towers.onnx", *options)["latency_ms"]["median"])

    figures = alternate(40, {device: partial(median_on, device) for device in ["local", *DEVICES]})
    for device in DEVICES:
        ratio = Ratio.of(figures[device], figures["local"])
        yield Finding(
            f"a median on {device} over local",
            str(ratio),
            "within 2%",
            abs(ratio.median - 1) <= 0.02,
        )


def repeated_runs() -> Iterator[Finding]:
    command = [PROGRAMS / "nnlap", "run", MODELS / "branchy.tflite", "--runs", 5, "--warmup", 0]
    times = alternate(7, {d: partial(seconds_for, *command, "-d", d) for d in ["local", *DEVICES]})
    for device in DEVICES:
        added = statistics.median(times[device]) - statistics.median(times["local"])
        yield Finding(f"what {device} adds to a repeated run", f"{added:.2f} s", "1 s", added < 1)


def staging(folder: Path) -> Iterator[Finding]:
    source, copy = folder / "large", folder / "copy"
    source.write_bytes(os.urandom(STAGED_BYTES))

    def ours(device: str) -> float:
        shutil.rmtree(folder / "staged/nnlap-files", ignore_errors=True)
        options = ["-d", device, "--device-folder", folder / "staged", "--push", source]
        return seconds_for(PROGRAMS / "nnlap", "exec", *options, "--", "true")

    def theirs(*command: object) -> float:
        copy.unlink(missing_ok=True)
        return seconds_for(*command)

    for device, plain in zip(
        DEVICES, [["adb", "push", source, copy], ["scp", source, f"board:{copy}"]], strict=True
    ):
        times = alternate(5, {"ours": partial(ours, device), "theirs": partial(theirs, *plain)})
        ratio = Ratio.of(times["ours"], times["theirs"])
        yield Finding(
            f"staging 200 MB, over plain {plain[0]}", str(ratio), "1.5", ratio.median <= 1.5
        )


def through_adb_and_ssh() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (
            adb_server(folder) as adb,
            ssh_server(folder / "ssh") as ssh,
            mock.patch.dict(os.environ, adb.environment | ssh),
        ):
            adb.plug_in(Phone(folder / "phone"))
            yield from medians()
            yield from repeated_runs()
            yield from staging(folder)
