"""Answers nnlap's requests until it hangs up. Each request and each answer is a line of JSON."""

import functools
import json
import os
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .graph import Array, Form, Operator
from .job import Job
from .maker import LOSSLESS, Maker, record, write_lossless

# Of a call's limit: the rest covers a wrong guess of how long a run takes.
SHARE_OF_LIMIT = 0.5
SECONDS_FOR_LOSSES = 12.0
SECONDS_FOR_LAYERS = 1.0


def read_job(folder: Path) -> Job:
    def tensor(sample: int, port: int) -> Array:
        values: Array = np.load(folder / f"{sample}.{port}.npy")
        return values.astype(object) if values.dtype.kind in "SU" else values

    fields = json.loads((folder / "job.json").read_bytes())
    ports = range(len(fields["inputs"]))
    samples = [[tensor(sample, port) for port in ports] for sample in range(fields["samples"])]
    return Job(**fields | {"model": folder / "model", "samples": samples})


def listed(errors: dict[Operator, float]) -> list[dict[str, object]]:
    return [
        {"index": op.index, "name": op.name, "type": op.type, "error": error}
        for op, error in errors.items()
    ]


class Server:
    """`folder` has the job, a link to the model, and links to the files that nnlap has cached."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.job = read_job(folder)

    @functools.cached_property
    def maker(self) -> Maker:
        return Maker(self.job, self.folder / "lossless")

    def answer(self, request: dict[str, Any]) -> object:
        deadline = time.monotonic() + request["seconds"]
        name = request.get("recipe", "")
        variant = self.folder / "variant"

        def seconds(most: float) -> float:
            if self.maker.recipes[name].can_mix:
                _ = self.maker.statistics  # Calibrating takes its time first.
            return min(most, SHARE_OF_LIMIT * float(deadline - time.monotonic()))

        match request["call"]:
            case "make" if name == LOSSLESS.name:
                return record(self.job, LOSSLESS, write_lossless(self.job, variant), [])
            case "make":
                return self.maker.make(name, set(request["in_float"]), variant)
            case "losses":
                return listed(self.maker.losses(name, seconds(SECONDS_FOR_LOSSES)))
            case "layer_errors":
                made = self.folder / "made"
                return listed(self.maker.layer_errors(name, made, seconds(SECONDS_FOR_LAYERS)))
        return [
            {
                "name": recipe.name,
                "words": recipe.words,
                "is_lossless": recipe.form is Form.LOSSLESS,
                "can_mix": recipe.can_mix,
                "engines": recipe.engines,
            }
            for recipe in self.maker.recipes.values()
        ]


def cause_of(error: Exception) -> str:
    text = " ".join(str(error).split())[:300]
    return text if text and not isinstance(error, LookupError) else f"{type(error).__name__} {text}"


def main(folder: Path) -> None:
    os.chdir(folder)  # Some tools leave files in the working folder.
    warnings.simplefilter("ignore")
    server = Server(folder)
    for line in sys.stdin:
        try:
            reply = {"answer": server.answer(json.loads(line))}
        except Exception as error:
            reply = {"failure": cause_of(error)}
        # What a tool has printed may lack its newline.
        print(f"\n{json.dumps(reply)}", flush=True)
