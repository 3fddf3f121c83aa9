"""A short run of each fuzzer from a fixed seed, under AddressSanitizer and UBSan."""

import re

import pytest

from tests.fuzzing.driver import PARSERS, fuzz
from tests.fuzzing.seeds import write_seeds

pytestmark = pytest.mark.xdist_group("fuzzing")


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    write_seeds(folder)
    return folder


@pytest.mark.parametrize("parser", PARSERS)
def test_changed_files_are_read_soundly_or_refused(parser, seeds):
    done = fuzz(parser, seeds, "-seed=1", "-runs=3000")
    assert done.returncode == 0, done.stderr[-6000:]
    first, *_, last = map(int, re.findall(r"cov: (\d+)", done.stderr))
    assert last > first
