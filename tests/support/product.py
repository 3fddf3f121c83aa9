"""Runs the built program as a user would."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.schemas import validated

ROOT = Path(__file__).parents[2]
NNLAP = ROOT / "build/bin/nnlap"
FAULTY_LITERT = f"litert,lib={ROOT}/build/tests/libfaulty-litert.so"
SHARED_MODELS = ROOT.parent / "shared/models"
BRIEFLY = ["--runs", "12", "--warmup", "0"]
AMPLY = ["--budget", "600"]  # A plan or a tuning leaves nothing out, however slow the machine.


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def document(self):
        return validated("result", self.stdout)

    @property
    def result(self):
        (result,) = self.document["results"]
        return result


def nnlap(*arguments, status=0, env=None, program=NNLAP, **options):
    done = subprocess.run(
        [program, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=300,
        **options,
    )
    assert status is None or done.returncode == status, done.stderr
    return Outcome(done.returncode, done.stdout, done.stderr)


def run(*arguments, **options):
    """The result of a brief measurement."""
    return nnlap("run", *arguments, *BRIEFLY, "--json", "-", **options).result


def known_answer(examples):
    """The small example's input, and what it must give."""
    return ["-i", f"@{examples}/small_input.npy", "--expect", f"@{examples}/small_output.npy"]


def refusal(*arguments, status=2, **options):
    """The message of a `run` that must fail, and print no timing."""
    outcome = nnlap("run", *arguments, status=status, **options)
    assert outcome.stdout == ""
    assert outcome.stderr.count("error: ") >= 1
    return outcome.stderr


def warning_codes(result):
    return {warning["code"] for warning in result["warnings"]}


def operators_by_segment(result):
    return [segment["operators"] for segment in result["plan"]["placement"]]


def fake_sensors():
    """The environment of a device that runs at 1.8 GHz, with its hottest zone at 54.321°."""
    files = {
        f"devices/system/cpu/cpu{n}/cpufreq/scaling_cur_freq": 1_800_000
        for n in os.sched_getaffinity(0)
    }
    for zone, reading in enumerate([40_000, 54_321, 4_200_000]):
        files |= {f"class/thermal/thermal_zone{zone}/{name}": reading for name in ("type", "temp")}
    for name, value in files.items():
        Path("sys", name).parent.mkdir(parents=True, exist_ok=True)
        Path("sys", name).write_text(f"{value}\n")
    return {"NNLAP_SYSFS": "sys"}
