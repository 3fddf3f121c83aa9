"""Fuzzes each parser for five minutes: python -m tests.fuzzing [PARSER...]."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.fuzzing.driver import PARSERS, fuzz
from tests.fuzzing.seeds import write_seeds
from tests.support.product import ROOT

FOLDER = ROOT / "build/fuzzing"


def survives(parser):
    done = fuzz(parser, FOLDER, f"-max_total_time={os.environ.get('SECONDS_EACH', 300)}")
    lines = done.stderr.splitlines()
    print(f"{parser}:", "\n".join(lines[-60:]) if done.returncode else lines[-1], flush=True)
    return done.returncode == 0


write_seeds(FOLDER)
with ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit(0 if all(list(pool.map(survives, sys.argv[1:] or PARSERS))) else 1)
