"""Makes many nights' folders from real results."""

import copy
import datetime
import json
from pathlib import Path


def day(night):
    return str(datetime.date(2026, 1, 1) + datetime.timedelta(days=night))


def at_time(document, ms, reach=0.02):
    """The document as if its one result had taken this long, on a quiet machine."""
    made = copy.copy(document)
    result = dict(document["results"][0])
    factor = ms / result["latency_ms"]["median"]
    latency = {key: result["latency_ms"][key] * factor for key in ("mean", "min", "max")}
    latency |= {"median": ms, "median_ci95": [ms / (1 + reach), ms * (1 + reach)]}
    result["latency_ms"] = result["latency_ms"] | latency
    result["samples_ns"] = [round(time * factor) for time in result["samples_ns"]]
    result["by_sample"] = [
        cost | {"quick_ms": ms, "median_ms": ms} for cost in result.get("by_sample", [])
    ]
    made["results"] = [result | {"cpu_ms": ms, "warnings": []}]
    return made


def changed(document, **changes):
    """With other values for some of its one result's keys. A dictionary is merged."""
    result = dict(document["results"][0])
    for key, value in changes.items():
        result[key] = result.get(key, {}) | value if isinstance(value, dict) else value
    return document | {"results": [result]}


def write_night(folder, night, cells):
    """As a suite does. `cells` has a document for each folder's name, or None if it left none."""
    Path(folder).mkdir(parents=True)
    index = {"nnlap_suite": 1, "suite": "suite.toml", "cells": list(cells)}
    Path(folder, "suite.json").write_text(json.dumps(index))
    for name, document in cells.items():
        if document is None:
            continue
        invocation = document["invocation"] | {"date": f"{day(night)}T02:00:00Z"}
        Path(folder, name).mkdir()
        text = json.dumps(document | {"invocation": invocation}, indent=2)
        Path(folder, name, "result.json").write_text(text)
