"""The strict phone is as strict as the tests on it suppose."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.arm64.big_core import LITTLE_CORES, Waking
from tests.support.arm64.programs import cross_compile
from tests.support.devices import BIG, adb_shell, wait_for, write_script

pytestmark = [pytest.mark.xdist_group("arm64"), pytest.mark.usefixtures("strict_phone")]

PIN = f"taskset {1 << BIG:x}"


def test_the_shell_is_a_plain_user_on_arm64_who_may_write_to_one_folder():
    script = """uname -m; id -u; echo $HOME ${KSH_VERSION#*MIRBSD } | cut -c-5
    grep CapEff /proc/self/status; grep -c 'CPU part.*0xd08' /proc/cpuinfo; ls / | xargs
    for folder in / /system /data/local /data/local/tmp /dev /sys; do
      touch $folder/file 2>/dev/null && echo wrote to $folder
    done
    cat /sys/class/thermal/thermal_zone0/temp 2>&1; getprop ro.product.cpu.abi"""
    assert adb_shell(script).stdout.splitlines() == [
        "aarch64",
        "2000",
        "/ KSH",
        "CapEff:\t0000000000000000",
        "1",
        "bin data dev etc proc sys system",
        "wrote to /data/local/tmp",
        "cat: /sys/class/thermal/thermal_zone0/temp: Permission denied",
        "arm64-v8a",
    ]


def test_a_push_lands_in_the_root_and_belongs_to_the_shell(adb):
    write_script(Path("folder/inner/tool"), "echo pushed")
    Path("folder/link").symlink_to("inner/tool")
    adb.adb("push", "folder", "/data/local/tmp/")
    script = "cd /data/local/tmp/folder && ./link && stat -c '%u %a %F' inner/tool link"
    assert adb_shell(script).stdout == "pushed\n2000 777 regular file\n2000 777 symbolic link\n"
    assert "Read-only" in adb.adb("push", "folder/inner/tool", "/system/bin/tool")


def test_a_glibc_program_cannot_start_and_a_memfd_can_be_neither_opened_nor_appended_to(adb):
    source = Path(__file__).with_name("try_files.c")
    programs = [cross_compile(source, "dynamic"), cross_compile(source, "static", "-static")]
    adb.adb("push", *programs, "/data/local/tmp/")
    assert "ld-linux" in adb_shell("/data/local/tmp/dynamic", status=255).stderr
    assert adb_shell("cd /data/local/tmp && ./static").stdout.splitlines() == [
        "memfd: write yes, open no, append no",
        "unlinked file: write yes, open yes, append yes",
    ]


def test_the_big_core_wakes_under_load_and_is_paused_again(strict_phone):
    core = strict_phone.big_core
    core.pause(Waking.NEVER)
    script = f"taskset -p $$; grep Cpus_allowed: /proc/self/status; {PIN} true"
    paused = adb_shell(script, status=1)
    visible, allowed = (
        int(line.split()[-1].replace(",", ""), 16) for line in paused.stdout.splitlines()
    )
    assert (visible, allowed) == (sum(1 << cpu for cpu in LITTLE_CORES), visible | 1 << BIG)
    assert "Invalid argument" in paused.stderr

    core.pause(Waking.AFTER_A_REFUSAL)
    script = f"until {PIN} true 2>/dev/null; do :; done; {PIN} sh -c 'echo $$; read'"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["adb", "shell", script], **pipes) as shell:
        task = int(shell.stdout.readline())
        wait_for(lambda: core.evictions > 0)
        assert (core.is_paused, os.sched_getaffinity(task)) == (True, LITTLE_CORES)
    assert core.refusals > 1
