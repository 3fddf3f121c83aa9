"""What `nnlap diff` finds, as flat records."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Change:
    """One cell, from its old result to its new. What a side lacks is None."""

    model: str
    shapes: str
    backend: str
    device: str
    way: str
    regressions: tuple[str, ...]
    old_median_ms: float | None
    new_median_ms: float | None
    ratio: float | None  # The new time over the old.
    ratio_low: float | None
    ratio_high: float | None
    verdict: str | None
    old_peak_rss_kb: float | None
    new_peak_rss_kb: float | None
    old_accuracy: float | None
    new_accuracy: float | None
    outputs: str | None


def change_of(cell: dict[str, Any]) -> Change:
    low, high = cell.get("ratio_ci95", (None, None))
    return Change(
        **{key: cell[key] for key in ("model", "shapes", "backend", "device", "way")},
        **{
            f"{side}_{figure}": cell.get(side, {}).get(figure)
            for side in ("old", "new")
            for figure in ("median_ms", "peak_rss_kb", "accuracy")
        },
        regressions=tuple(cell["regressions"]),
        ratio=cell.get("ratio"),
        ratio_low=low,
        ratio_high=high,
        verdict=cell.get("verdict"),
        outputs=cell.get("outputs", {}).get("status"),
    )


class Diff(list[Change]):
    """A record for each cell, which `pandas.DataFrame` takes as they are."""

    def __init__(self, document: dict[str, Any]) -> None:
        super().__init__(map(change_of, document["diff"]["cells"]))
        self.document = document  # All that --json writes.

    @property
    def regressed(self) -> list[Change]:
        return [change for change in self if change.regressions]
