"""The commands that measure models."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from nnlap._arguments import flags, listed, merged
from nnlap._errors import MeasurementWarning, UsageError, error_of
from nnlap._options import (
    CompareOptions,
    GenerateOptions,
    PlanOptions,
    ProfileOptions,
    RunOptions,
    TuneOptions,
)
from nnlap._program import call
from nnlap._results import Results
from nnlap._staging import staging
from nnlap._types import File, Model, Names, Tensors

# How the program's note ends when it took only some of the samples.
SOME_SAMPLES = "were timed and checked"
# What it says to a list of samples that was taken for one of inputs.
TOO_MANY_TENSORS = "more tensors are given than"


def run(
    model: Model,
    backend: str | None = None,
    *,
    inputs: Tensors | None = None,
    expect: Tensors | None = None,
    outputs: bool | Literal["all"] = False,
    **options: Unpack[RunOptions],
) -> Results:
    """Measures a model on one backend.

    `outputs=True` fills `Results.outputs`, and "all" fills `Results.sample_outputs` too.
    """
    if isinstance(outputs, str) and outputs != "all":
        raise UsageError(f'outputs must be True, False or "all", not {outputs!r}')
    keywords = merged(options, backend=backend, inputs=inputs, expect=expect)
    return measure("run", [model], keywords, outputs)


def compare(
    models: Model | Sequence[Model],
    backends: Names | None = None,
    *,
    inputs: Tensors | None = None,
    expect: Tensors | None = None,
    **options: Unpack[CompareOptions],
) -> Results:
    """Races backends, or models, in paired rounds."""
    keywords = merged(options, backend=backends, inputs=inputs, expect=expect)
    return measure("compare", listed(models), keywords)


def profile(
    models: Model | Sequence[Model],
    backends: Names | None = None,
    *,
    inputs: Tensors | None = None,
    expect: Tensors | None = None,
    **options: Unpack[ProfileOptions],
) -> Results:
    """Finds where the time goes; see `Results.operators`, `modules` and `advice`."""
    keywords = merged(options, backend=backends, inputs=inputs, expect=expect)
    return measure("profile", listed(models), keywords)


def plan(
    model: Model,
    backends: Names | None = None,
    *,
    output: File | None = None,
    inputs: Tensors | None = None,
    expect: Tensors | None = None,
    **options: Unpack[PlanOptions],
) -> Results:
    """Finds the fastest correct way to run a model, and saves that plan in `output`."""
    keywords = merged(options, backend=backends, output=output, inputs=inputs, expect=expect)
    return measure("plan", [model], keywords)


def tune(
    model: Model,
    output: File,
    backends: Names | None = None,
    *,
    inputs: Tensors | None = None,
    **options: Unpack[TuneOptions],
) -> Results:
    """Finds the fastest form of a model within an accuracy budget, and writes it to `output`."""
    keywords = merged(options, backend=backends, output=output, inputs=inputs)
    return measure("tune", [model], keywords)


def generate(
    models: Model | Sequence[Model],
    backends: Names | None = None,
    **options: Unpack[GenerateOptions],
) -> Results:
    """Measures language models: their tokens a second, and their quality."""
    return measure("generate", listed(models), merged(options, backend=backends))


def measure(
    command: str,
    models: Sequence[Model],
    options: Mapping[str, object],
    outputs: bool | Literal["all"] = False,
) -> Results:
    with staging() as stage:
        paths = [stage.model(model) for model in models]
        arguments = flags(command, options, stage)
        principal, every = stage.new_path(".npz"), stage.new_path()
        arguments += [f"--dump={principal}"] if outputs else []
        arguments += [f"--dump={every}/"] if outputs == "all" else []
        done = stage.tidied(call([command, "--json=-", *arguments, "--", *paths]))
        document = json.loads(done.stdout) if done.stdout else {"results": [{}]}
        if "model" not in document["results"][0]:
            if TOO_MANY_TENSORS in done.stderr:
                done.stderr += "  hint: for a list of samples, give nnlap.Samples(LIST)\n"
            raise error_of(done)
        results = Results(document)
        if principal.exists():
            results.outputs = arrays_in(principal)
        count = len(list(every.glob("sample_*.npz")))
        results.sample_outputs = [arrays_in(every / f"sample_{n}.npz") for n in range(count)]
    if done.returncode != 0:
        raise error_of(done, results)
    if outputs == "all":
        refuse_partial_outputs(results)
    chosen = [document["results"][document.get("winner", 0)]]
    issue_warnings(chosen if command == "tune" else document["results"], stacklevel=3)
    return results


def arrays_in(path: Path) -> dict[str, Any]:
    with np.load(path) as arrays:
        return dict(arrays)


def refuse_partial_outputs(results: Results) -> None:
    for note in results.document["results"][0]["notes"]:
        if note.endswith(SOME_SAMPLES):
            raise UsageError(f"{note}, so the others have no outputs; give fewer at once", results)


def issue_warnings(results: Iterable[dict[str, Any]], stacklevel: int) -> None:
    """`stacklevel` counts from the caller."""
    for result in results:
        for warning in result["warnings"]:
            message = f"{result['label']}: {warning['message']}"
            warnings.warn(message, MeasurementWarning, stacklevel=stacklevel + 1)
