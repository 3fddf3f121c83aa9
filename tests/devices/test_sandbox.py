"""An ordinary Linux that forbids what nnlap needs only for some options."""

from tests.support.devices import BIG
from tests.support.models import scaling
from tests.support.product import ROOT, nnlap, refusal, run


def test_where_no_thread_may_be_pinned_only_cpus_is_refused():
    sandbox = f"env 'SYSTEM_FAULT=no pinning' LD_PRELOAD={ROOT}/build/tests/libfaulty-system.so"
    device = ["-d", f"cmd:{sandbox}", "--device-folder", "staged"]
    assert run(scaling(), *device)["check"]["status"] == "pass"
    assert nnlap("exec", *device, "--", "echo", "ran").stdout == "ran\n"
    assert "cannot pin" in refusal(scaling(), *device, "--cpus", BIG, status=3)
