import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.product import nnlap, refusal, run

MODULE = """
func.func @abs(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = math.absf %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @subtract(%a: tensor<2xi32>, %b: tensor<2xi32>, %n: i32) -> (tensor<2xi32>, i32) {
  %y = arith.subi %a, %b : tensor<2xi32>
  return %y, %n : tensor<2xi32>, i32
}
"""
ABS = ["--signature", "abs", "-i", "3xf32=-1 2 -3", "--expect", "3xf32=1 2 3"]


@pytest.fixture(autouse=True)
def source(own_folder):
    Path("module.mlir").write_text(MODULE)


def compiled():
    nnlap("inspect", "module.mlir")
    return shutil.copy(*Path("cache").glob("*.vmfb"), "module.vmfb")


@pytest.mark.parametrize(("backend", "threads"), [("local-sync", 1), ("local-task,threads=2", 2)])
def test_a_compiled_module_runs(backend, threads):
    data = ["-i", "5 7", "-i", "2xi32=1", "-i", "9", "--expect", "4 6", "--expect", "i32=9"]
    result = run(compiled(), "-b", f"iree:{backend}", "--signature", "subtract", *data)
    assert result["backend"]["threads"] == threads
    assert result["check"]["status"] == "unchecked"
    assert "compile" not in result["phases_ms"]


def test_several_functions_are_listed():
    assert "abs, subtract" in refusal(compiled())


def test_compiling_is_cached_by_content_and_flags():
    def was_cached(*flags):
        result = run("module.mlir", *ABS, *flags)
        assert result["phases_ms"]["compile"] > 0
        return result["backend"]["compiler"]["cached"]

    assert [was_cached(), was_cached()] == [False, True]
    assert not was_cached("-b", "iree,set.iree-opt-level=O1")
    Path("module.mlir").write_text(MODULE + "// changed\n")
    assert not was_cached()


def test_a_compiler_failure_shows_its_first_lines_and_its_log():
    Path("module.mlir").write_text(MODULE.replace("math.absf", "math.nonsense"))
    message = refusal("module.mlir", status=3)
    assert "math.nonsense" in message
    assert "math.nonsense" in Path(re.search(r"whole log is in (\S+)", message)[1]).read_text()
    assert not list(Path("cache").glob("*.vmfb"))


def test_another_engine_cannot_take_a_module():
    assert "choose from iree" in refusal(compiled(), "--signature", "abs", "-b", "ort")


def test_a_python_that_names_its_static_library_is_embedded_as_condas_is():
    archive = f"libpython3.{sys.version_info.minor}.a"
    as_conda = f"import sysconfig; sysconfig.get_config_vars().update(INSTSONAME='{archive}')"
    Path("python").write_text(f'#!/bin/sh\nexec {sys.executable} -I -c "{as_conda}$3"\n')
    Path("python").chmod(0o755)
    assert run(compiled(), "-b", "iree,lib=./python", *ABS)["expect"]["status"] == "pass"
