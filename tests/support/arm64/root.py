"""A root folder for arm64 programs, with toybox and mksh, and no C library that others can find."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

from tests.support.devices import BIG
from tests.support.product import ROOT

# `make test` unpacks these.
DEBIAN = ROOT / ".venv/arm64/debian"
OLD_GLIBC = ROOT / ".venv/arm64/old-glibc/aarch64-conda-linux-gnu/sysroot"

CORTEX_A53, CORTEX_A72 = 0xD03, 0xD08
# The names under which the tools find their own C library.
HIDDEN = {"libc.so.6": "libc.so", "libm.so.6": "libm.so", "libcrypt.so.1": "libcrypt.so"}


@functools.cache
def toys():
    """This machine's toybox is of the same Debian release, and quicker to ask."""
    return set(subprocess.check_output(["toybox"], text=True).split()) - {"sh"}


def describe_core(cpu):
    return (
        f"processor\t: {cpu}\nFeatures\t: fp asimd aes pmull sha1 sha2 crc32 cpuid\n"
        "CPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n"
        f"CPU part\t: {CORTEX_A72 if cpu == BIG else CORTEX_A53:#x}\nCPU revision\t: 3\n\n"
    )


class Root:
    """The tools are in `prefix`/bin. The user may write to the `writable` folders only."""

    def __init__(self, folder, prefix, writable):
        self.folder, self.prefix, self.writable = folder, prefix, writable
        self.environment = {"PATH": f"{prefix}/bin", "QEMU_CPU": "cortex-a72"}
        for name in ["/dev", "/proc", f"{prefix}/bin", f"{prefix}/lib64", *writable]:
            self.path(name).mkdir(parents=True)
        for node in ("null", "zero", "urandom"):
            self.path(f"/dev/{node}").touch()
        self.path("/bin").symlink_to(f"{prefix}/bin")
        self.write("/etc/passwd", f"shell:x:2000:2000::/:{prefix}/bin/sh")
        self.write("/etc/group", "shell:x:2000:")
        Path(f"{folder}.cpuinfo").write_text("".join(map(describe_core, range(os.cpu_count()))))
        self.install_tools()
        self.describe_cpus()

    def path(self, name):
        """Where this machine sees what the device calls `name`."""
        return self.folder / str(name).lstrip("/")

    def write(self, name, text):
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_text(f"{text}\n")
        return path.with_suffix(".new").rename(path)

    def script(self, name, body):
        self.write(f"{self.prefix}/bin/{name}", f"#!{self.prefix}/bin/sh\n{body}").chmod(0o755)

    def command(self, *words):
        """What runs `words` in this root, given its environment."""
        namespaces = ["/usr/bin/unshare", "--map-root-user", "--mount"]
        enter = Path(__file__).with_name("enter.sh")
        return [*namespaces, str(enter), str(self.folder), *self.writable, "--", *words]

    def install_tools(self):
        programs, libraries = self.path(f"{self.prefix}/bin"), self.path(f"{self.prefix}/lib64")
        glibc = DEBIAN / "lib/aarch64-linux-gnu"
        shutil.copy(glibc / "ld-linux-aarch64.so.1", programs / "linker64")
        for name, hidden in HIDDEN.items():
            shutil.copy(glibc / name, libraries / hidden)
        for source, name in [("toybox", "toybox"), ("mksh", "sh")]:
            program = shutil.copy(DEBIAN / "bin" / source, programs / name)
            for change in [
                [word for names in HIDDEN.items() for word in ("--replace-needed", *names)],
                ["--force-rpath", "--set-rpath", f"{self.prefix}/lib64"],
                ["--set-interpreter", f"{self.prefix}/bin/linker64"],
            ]:
                subprocess.run(["patchelf", *change, program], check=True)
        for name in toys():
            (programs / name).symlink_to("toybox")
        # Android has these two, and Debian's toybox does not.
        shutil.copy(DEBIAN / "bin/busybox", programs / "awk")
        (programs / "tr").symlink_to("awk")

    def describe_cpus(self):
        """The CPUs that the tests may use are online. One is big, and the rest are little."""
        cpus, online = "/sys/devices/system/cpu", sorted(os.sched_getaffinity(0))
        self.write(f"{cpus}/online", ",".join(map(str, online)))
        for name in ("present", "possible"):
            self.write(f"{cpus}/{name}", f"0-{os.cpu_count() - 1}")
        self.write(f"{cpus}/kernel_max", max(31, os.cpu_count() - 1))
        for cpu in online:
            cluster = [other for other in online if (other == BIG) == (cpu == BIG)]
            kilohertz, part = (2_800_000, CORTEX_A72) if cpu == BIG else (1_800_000, CORTEX_A53)
            for name, value in {
                "online": 1,
                "cpu_capacity": 1024 if cpu == BIG else 400,
                "topology/core_siblings_list": ",".join(map(str, cluster)),
                "topology/core_siblings": f"{sum(1 << other for other in cluster):x}",
                "topology/thread_siblings": f"{1 << cpu:x}",
                "topology/core_id": cpu,
                "regs/identification/midr_el1": f"0x00000000410f{part:x}3",
                "topology/physical_package_id": int(cpu == BIG),
                "cpufreq/related_cpus": " ".join(map(str, cluster)),
                "cpufreq/cpuinfo_max_freq": kilohertz,
                "cpufreq/scaling_max_freq": kilohertz,
                "cpufreq/scaling_cur_freq": kilohertz,
                "cpufreq/scaling_governor": "schedutil",
            }.items():
                self.write(f"{cpus}/cpu{cpu}/{name}", value)
