"""The published schemas allow keys that later versions add. The tests allow none."""

import functools
import json
from pathlib import Path

import jsonschema_rs

FOLDER = Path(__file__).parents[2] / "docs/schemas"


def closed(node):
    return node | {"additionalProperties": False} if "properties" in node else node


@functools.cache
def validator(name):
    schema = json.loads((FOLDER / f"{name}.json").read_text(), object_hook=closed)
    return jsonschema_rs.validator_for(schema)


def validated(name, text):
    document = json.loads(text)
    validator(name).validate(document)
    return document
