"""Each command's options as keywords, for editors and type checkers.

The program alone judges them, so a keyword that is missing here still reaches it. A string is read
as on the command line, as in `time="500ms"` or `max_drop="1%"`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

from nnlap._types import ByPort, File, Names, Shapes

Number = float | str
Counts = int | str | Sequence[int]


class DocumentOptions(TypedDict, total=False):
    html: File
    csv: File
    markdown: File


class InspectOptions(TypedDict, total=False):
    signature: str
    shape: Shapes
    dim: Names | Mapping[str, Counts]


class MeasuringOptions(DocumentOptions, total=False):
    name: str
    device: str
    device_folder: str
    cpus: Counts
    cool_down: Number | bool
    cool_down_limit: Number
    fixed_performance: bool
    memory_limit: str
    seed: int
    timeout: Number
    log: File
    verbose: bool
    trace: File
    trace_limit: int
    tracy: bool
    tracy_lib: File
    tracy_wait: Number


class InputOptions(InspectOptions, total=False):
    input: Names | ByPort[str]  # Literals, where `inputs` takes arrays and paths.
    reshape: bool | Shapes
    image_layout: Literal["nhwc", "nchw"]
    image_mean: Number | Sequence[Number]
    image_scale: Number | Sequence[Number]
    image_bgr: bool
    tolerance: Number
    check_time: Number


class GraphOptions(MeasuringOptions, InputOptions, total=False):
    feed: Names | Mapping[str, str]
    steps: int
    atol: float
    rtol: float
    dot: File


class TimingOptions(TypedDict, total=False):
    runs: int
    time: Number
    warmup: int
    check: bool


class PacingOptions(TypedDict, total=False):
    delay: Number
    sustained: Number


class ScenarioOptions(PacingOptions, total=False):
    rate: float
    streams: int
    cold_start: bool


class PlacingOptions(TypedDict, total=False):
    place: Names | Mapping[str, str]
    executor: Names
    plan: File | Sequence[File]
    trust_plan: bool


class AccuracyOptions(TypedDict, total=False):
    labels: File | Iterable[int]
    score: str
    max_drop: Number
    min_cosine: Number


class SearchOptions(AccuracyOptions, total=False):
    budget: Number
    remeasure: bool


class RunOptions(
    GraphOptions, TimingOptions, ScenarioOptions, PlacingOptions, AccuracyOptions, total=False
):
    save_plan: File
    dump: File | Sequence[File] | ByPort[File]
    dump_inputs: File | Sequence[File] | ByPort[File]


class CompareOptions(
    GraphOptions, TimingOptions, ScenarioOptions, PlacingOptions, AccuracyOptions, total=False
):
    fail_if_slower: Number
    locate: bool


class ProfileOptions(GraphOptions, TimingOptions, PlacingOptions, total=False):
    top: int | Literal["all"]


class PlanOptions(GraphOptions, SearchOptions, total=False):
    goal: Literal["latency", "throughput"]
    export: File
    costs: File
    read_exec_time: File
    write_exec_time: File


class TuneOptions(MeasuringOptions, InputOptions, SearchOptions, total=False):
    recipe: Names


class GenerateOptions(MeasuringOptions, TimingOptions, PacingOptions, total=False):
    threads: int | Literal["all"]
    bandwidth: bool
    prompt: str
    prompt_ids: Counts
    prompt_tokens: Counts
    new_tokens: int
    depth: Counts
    context: int
    tokenizer: File
    text: File
    window: int
    windows: int
    max_kl: float


class LimitOptions(TypedDict, total=False):
    threshold: Number
    max_latency: Names | Mapping[str, str]
    max_memory: Names | Mapping[str, str]
    max_drop: Number
    accept_outputs: bool


class SuiteOptions(DocumentOptions, LimitOptions, total=False):
    jobs: int
    fresh: bool
    resume: bool


class DiffOptions(LimitOptions, total=False):
    html: File
    markdown: File
    junit: File


class ReportOptions(DocumentOptions, total=False):
    threshold: Number
