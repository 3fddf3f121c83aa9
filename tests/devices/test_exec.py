"""`nnlap exec`, and IREE's own flow through it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.devices import (
    BIG,
    Phone,
    adb_server,
    free_port,
    is_listening,
    wait_for,
    write_script,
)
from tests.support.product import NNLAP, ROOT, nnlap
from tests.support.tracy_capture import bring_up_loopback

SITE = ROOT / "build/lib/nnlap/engines"


@pytest.mark.parametrize("device", ["local", "adb", "ssh:board"])
def test_a_program_is_staged_pinned_and_given_its_words_as_they_are(plugged_in, board, device):
    body = """grep Cpus_allowed_list /proc/self/status; cat "my data"/*
    printf "[%s]" "$@" "$KEY"; echo oops >&2; echo made >result; echo spoiled >>'my data/a $b'"""
    write_script(Path("tool's.sh"), body)
    Path("my data").mkdir()
    Path("my data/a $b").write_text("pushed\n")
    words = ["a b", "$HOME", "it's", "--flag=`x`", "", "[1,2]"]
    options = [
        "-d",
        device,
        "--cpus",
        hex(1 << BIG),
        "--push",
        "my data/",
        "--env",
        "KEY=$x y",
        "--pull",
        "result",
    ]
    outcome = nnlap("exec", *options, "--", "./tool's.sh", *words)
    echoed = "".join(f"[{word}]" for word in [*words, "$x y"])
    assert outcome.stdout == f"Cpus_allowed_list:\t{BIG}\npushed\n{echoed}"
    assert (outcome.stderr, Path("result").read_text()) == ("oops\n", "made\n")
    assert Path("my data/a $b").read_text() == "pushed\n"


def test_the_programs_status_is_passed_on(plugged_in):
    nnlap("exec", "-d", "adb", "--", "sh", "-c", "exit 7", status=7)
    nnlap("exec", "-d", "adb", "--", "sh", "-c", "kill -SEGV $$", status=139)
    assert "cannot start absent" in nnlap("exec", "-d", "adb", "--", "absent", status=3).stderr
    unpushed = nnlap("exec", "-d", "adb", "--push", "absent", "--", "true", status=2)
    assert "absent to push" in unpushed.stderr


def test_an_interrupt_ends_the_program_and_removes_the_forward(adb, plugged_in, phone):
    command = [NNLAP, "exec", "-d", "adb", "--tracy", "--tracy-port", f"{free_port()}:9", "--"]
    command += ["sh", "-c", "sleep 100 & echo $TRACY_NO_EXIT $TRACY_PORT; wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "1 9\n"
        assert "tcp:9" in adb.adb("forward", "--list")
        process.terminate()
    assert adb.adb("forward", "--list").strip() == ""
    wait_for(lambda: not phone.processes())


def test_ssh_forwards_the_port_for_as_long_as_the_program_runs(board):
    here, there = free_port(), free_port()
    program = f"""import socket
listener = socket.create_server(("127.0.0.1", {there}))
client = socket.create_connection(("127.0.0.1", {here}))
client.sendall(b"through")
print(listener.accept()[0].recv(7).decode())"""
    options = ["-d", "ssh:board", "--tracy", "--tracy-port", f"{here}:{there}"]
    assert nnlap("exec", *options, "--", sys.executable, "-c", program).stdout == "through\n"
    wait_for(lambda: not is_listening(here))


def test_a_capture_that_fails_does_not_leave_the_program_waiting():
    write_script(Path("capture"), "echo protocol mismatch; exit 1")
    options = ["--tracy", "--capture", "run.tracy", "--capture-tool", "./capture"]
    assert "protocol mismatch" in nnlap("exec", *options, "--", "sleep", 100, status=3).stderr


def test_a_model_is_compiled_for_the_devices_architecture(plugged_in, phone, examples):
    flags = ["iree-llvmcpu-target-triple=aarch64-linux-android", "iree-llvmcpu-target-cpu=generic"]
    options = ["--compile", examples / "small.onnx", *(f"--compile-flag={flag}" for flag in flags)]
    nnlap("exec", "-d", "adb", *options, "--pull", "small.vmfb", "--", "true")
    assert b"arm_64" in Path("small.vmfb").read_bytes()


def iree_flow(model):
    """Tracy broadcasts, so this runs in a network of its own."""
    bring_up_loopback()
    tool = SITE / "iree/_runtime_libs_tracy/iree-benchmark-module"
    with adb_server(Path.cwd()) as adb:
        adb.plug_in(Phone(Path.cwd() / "phone"))
        options = ["-d", "adb", "--cpus", "big", "--compile", model, "--push", tool]
        options += ["--tracy", "--tracy-port", "8086:8087", "--capture", "run.tracy"]
        flags = [
            "--module=small.vmfb",
            "--function=main",
            "--device=local-sync",
            "--input=@small_input.npy",
        ]
        options += ["--push", Path(model).with_name("small_input.npy")]
        outcome = nnlap(
            "exec",
            *options,
            "--",
            tool.name,
            *flags,
            "--benchmark_min_time=20x",
            env=adb.environment,
        )
        assert "BM_main" in outcome.stdout
        assert adb.adb("forward", "--list").strip() == ""


def test_irees_flow_is_one_command(examples):
    model = str(examples / "small.onnx")
    flow = f"from tests.devices.test_exec import iree_flow; iree_flow({model!r})"
    command = ["unshare", "--map-root-user", "--net", sys.executable, "-c", flow]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(ROOT)}, timeout=200)
    assert Path("run.tracy").stat().st_size > 1000
