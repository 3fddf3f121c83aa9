import html
import json
import tempfile
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray

from nnlap._program import Error, call
from nnlap._records import Advice, Module, Operator, Record, backend_of, model_of, records_of
from nnlap._types import File

Row = TypeVar("Row", Operator, Module, Advice)


class Results(list[Record]):
    """A command's results, which `pandas.DataFrame` takes as they are."""

    def __init__(self, document: dict[str, Any]) -> None:
        super().__init__(records_of(document))
        self.document = document  # All that --json writes.
        self.outputs: dict[str, NDArray[Any]] = {}  # From `run(..., outputs=True)`.
        self.sample_outputs: list[dict[str, NDArray[Any]]] = []  # From `outputs="all"`.

    @property
    def winner(self) -> Record | None:
        """Of a comparison, the fastest whose outputs are right; of a search, the choice."""
        index: int | None = self.document.get("winner")
        # The list itself may have been sorted since.
        return None if index is None else records_of(self.document)[index]

    @property
    def comparisons(self) -> list[dict[str, Any]]:
        return list(self.document.get("comparisons", []))

    @property
    def operators(self) -> list[Operator]:
        return self._rows("operators", Operator)

    @property
    def modules(self) -> list[Module]:
        return self._rows("modules", Module)

    @property
    def advice(self) -> list[Advice]:
        return self._rows("advice", Advice)

    def _rows(self, key: str, kind: type[Row]) -> list[Row]:
        """After the model and the backend, a row's fields are named as its keys are."""
        names = [field.name for field in fields(kind)[2:]]
        return [
            kind(model_of(result), backend_of(result), *map(row.get, names))
            for result in self.document["results"]
            for row in result.get(key, [])
        ]

    def save(self, path: File) -> None:
        """For `nnlap diff` and `nnlap report`."""
        Path(path).write_text(json.dumps(self.document, indent=2) + "\n", encoding="utf-8")

    def html(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            self.save(f"{folder}/stored")
            done = call(["report", f"{folder}/stored", f"--html={folder}/report.html"])
            if done.returncode != 0:
                raise Error(done.stderr)
            return Path(folder, "report.html").read_text(encoding="utf-8")

    def _repr_html_(self) -> str:
        page = html.escape(self.html())
        style = "width: 100%; height: 760px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


class SuiteResults(Results):
    """The results in a suite's folder. A search stands as its choice."""

    def __init__(self, folder: File) -> None:
        self.folder = Path(folder).absolute()
        self.cells: dict[str, Results] = {}  # By the names of their folders.
        # The texts are kept, since the next suite in this folder takes the place of this one.
        self._files = {"suite.json": (self.folder / "suite.json").read_bytes()}
        chosen: list[dict[str, Any]] = []
        for name in json.loads(self._files["suite.json"])["cells"]:
            path = self.folder / name / "result.json"
            if not path.exists():
                continue
            self._files[f"{name}/result.json"] = text = path.read_bytes()
            document = json.loads(text)
            self.cells[name] = Results(document)
            is_search = "planning" in document or "tuning" in document
            results = document["results"]
            chosen += [results[document.get("winner", 0)]] if is_search else results
        super().__init__({"schema": 1, "results": chosen})

    def save(self, path: File) -> None:
        """As a new folder, for `nnlap diff` and `nnlap report`."""
        Path(path).mkdir()
        for name, text in self._files.items():
            Path(path, name).parent.mkdir(parents=True, exist_ok=True)
            Path(path, name).write_bytes(text)
