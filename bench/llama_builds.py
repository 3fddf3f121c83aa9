"""The builds of llama.cpp that `make` installs, and programs of our own on top of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.harness import ROOT, output_of
from tests.support import classic_litert


@dataclass(frozen=True)
class Build:
    prefix: Path
    library: Path
    backends: Path
    loader: Sequence[object] = ()  # The words before a program that loads the library.

    @classmethod
    def of_conda_forge(cls) -> "Build":
        prefix = ROOT / ".venv/llama.cpp"
        return cls(prefix, prefix / "lib/libllama.so", prefix / "lib")

    @classmethod
    def of_debian(cls) -> "Build":
        """nnlap too must start under its loader: see `classic_litert.nnlap_for_c_library`."""
        loader, flag, folder = classic_litert.loader()
        return cls(
            classic_litert.UNPACKED / "usr",
            folder / "libllama.so",
            next(folder.glob("ggml/backends*")),
            [loader, flag, f"{folder}:{folder}/llama"],
        )

    def tool(self, name: str) -> list[object]:
        """Away from its system's folders, a tool finds ggml's backends only in the current one."""
        return ["env", "--chdir", self.backends, *self.loader, self.prefix / "bin" / name]

    def compile(self, source: Path, output: Path, *flags: str) -> Path:
        folder = self.library.parent
        # The build's libraries may need a newer C library than the one that is linked.
        linking = f"-Wl,-rpath,{folder},--no-as-needed,--allow-shlib-undefined"
        inputs = [f"-I{self.prefix}/include", source, linking, self.library, folder / "libggml.so"]
        output_of("cc", "-O2", *flags, *inputs, "-o", output)
        return output

    def greedy_tokens(self, model: Path, prompt: list[int], count: int, scratch: Path) -> list[int]:
        """With no flash attention, on one thread."""
        program = self.compile(ROOT / "bench/bare_llama.c", scratch / "bare_llama")
        printed = output_of(*self.loader, program, model, self.backends, count, *prompt)
        return [int(token) for token in printed.split()]
