"""One arm64 kit on boards with different C libraries."""

import re
import subprocess

import pytest

from tests.support.arm64.board import HOME, Board
from tests.support.product import known_answer, run, warning_codes

pytestmark = [pytest.mark.xdist_group("arm64"), pytest.mark.usefixtures("with_arm64_kit")]


@pytest.mark.parametrize(
    ("c_library", "serves"), [("glibc 2.28", False), ("musl", False), ("glibc 2.36", True)]
)
def test_the_kits_c_library_is_sent_only_where_the_boards_own_will_not_do(
    tmp_path, examples, c_library, serves
):
    board = Board(tmp_path / "board", c_library)
    for model in ("small.tflite", "small.onnx"):
        result = run(examples / model, "-d", board.device, *known_answer(examples))
        assert result["device"]["architecture"] == "aarch64"
        assert (result["expect"]["status"], result["check"]["status"]) == ("pass", "pass")
        assert "linux_build" not in warning_codes(result)
    assert any(board.path(HOME).rglob("libc.so.6")) != serves


def test_libnnlap_needs_only_glibc_2_36(arm64_kit):
    """A user's own program loads it, with the board's loader."""
    command = ["aarch64-linux-gnu-objdump", "-p", arm64_kit / "lib/libnnlap.so"]
    headers = subprocess.check_output(command, text=True)
    assert set(re.findall(r"NEEDED\s+(\w+)", headers)) <= {"libc", "libm", "ld"}
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)) <= 36
