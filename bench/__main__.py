"""Prints each target beside what was measured: python -m bench [NAME...]."""

import sys
from collections.abc import Callable, Iterator

from bench import (
    accuracy,
    checks,
    coverage,
    cuts,
    demo,
    devices,
    genai,
    generating,
    gpus,
    history,
    insight,
    interpreter,
    interval,
    iree,
    large_input,
    llama_cpp,
    own_cost,
    planning,
    programs,
    reports,
    scale,
    tuning,
    verdicts,
    voice,
)
from bench.harness import Finding

BENCHMARKS: dict[str, Callable[[], Iterator[Finding]]] = {
    "loop": own_cost.loop,
    "own-cost": own_cost.around_the_engine,
    "accuracy": accuracy.against_peers,
    "interval": interval.reruns,
    "reruns": interval.against_litert_benchmark,
    "models": coverage.published_models,
    "mutants": checks.mutants,
    "false-alarms": checks.false_alarms,
    "check-cost": checks.cost,
    "onnx-cases": coverage.operator_cases,
    "voice": voice.generated_against_real,
    "iree": iree.against_its_own_tool,
    "executorch": programs.executorch,
    "interpreter": interpreter.against_bare_loops,
    "large-input": large_input.gigabyte,
    "replays": verdicts.replayed,
    "verdicts": verdicts.live,
    "default-compare": verdicts.default_comparison,
    "simulated": insight.simulated_intervals,
    "profiles": insight.profiles,
    "traces": insight.traces,
    "executors": cuts.executors,
    "cuts": cuts.for_each_pair,
    "devices": devices.through_adb_and_ssh,
    "gpus": gpus.against_makers,
    "scheduler": planning.simulated,
    "plans": planning.generated_models,
    "slow-searches": planning.slow_searches,
    "published-plans": planning.published_models,
    "budgets": planning.short_budgets,
    "movenet": planning.movenet_ten_times,
    "tuning": tuning.against_one_call_recipes,
    "llama-cpp": llama_cpp.against_its_own_tools,
    "genai": genai.generation,
    "language-checks": generating.honest_and_broken,
    "depths": generating.float_against_four_bits,
    "drop-in": iree.as_a_stand_in,
    "gate": history.gate,
    "suite": history.suite_and_report,
    "reports": reports.large_reports,
    "scale": scale.tenfold,
    "demo": demo.from_cold,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"there is no benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    for name in names or BENCHMARKS:
        print(name, flush=True)
        for finding in BENCHMARKS[name]():
            print(finding, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
