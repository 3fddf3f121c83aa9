"""A made-up phone behind the real adb, and a real sshd. Both keep to loopback."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

from tests.support.adb_device import AdbDevice
from tests.support.processes import marked_processes

LITTLE, BIG = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))

PROPERTIES = {
    "ro.product.manufacturer": "Made",
    "ro.product.model": "Up 1",
    "ro.soc.manufacturer": "Chips",
    "ro.soc.model": "C42",
    "ro.build.version.release": "14",
}
DUMPS = {
    "battery": "Current Battery Service state:\n  USB powered: true\n  level: 160\n  scale: 200\n",
    "thermalservice": """Cached temperatures:
\tTemperature{mValue=90.0, mType=0, mName=CPU, mStatus=0}
Current temperatures from HAL:
\tTemperature{mValue=33.5, mType=3, mName=SKIN, mStatus=0}
\tTemperature{mValue=80.0, mType=8, mName=soc, mStatus=0}
""",
}


def wait_for(condition, seconds=60):
    """Returns what it gave, since asking again may find it gone."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@contextlib.contextmanager
def serving(command, port, **options):
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as server:
        try:
            wait_for(lambda: is_listening(port))
            yield
        finally:
            server.terminate()


class Phone:
    """Toybox for its commands, one little core and one big. Its home has an awkward name."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "it's a $HOME `x`"
        self.staged = self.home / ".cache/nnlap/staged"
        self.mode_log = folder / "modes"
        self.home.mkdir(parents=True)
        self.script("getprop", "\n".join(f"echo '[{k}]: [{v}]'" for k, v in PROPERTIES.items()))
        self.script("dumpsys", f'cat "{folder}/$1"')
        self.script("cmd", f'echo "$3" >>"{self.mode_log}"')
        for name, text in DUMPS.items():
            (folder / name).write_text(text)
        toybox = shutil.which("toybox")
        for name in set(subprocess.check_output([toybox], text=True).split()) - {"sh"}:
            (folder / "bin" / name).symlink_to(toybox)
        (folder / "bin/sh").symlink_to("/bin/sh")
        for cpu in os.sched_getaffinity(0):
            kilohertz = 2_800_000 if cpu == BIG else 1_800_000
            self.sysfs(f"devices/system/cpu/cpu{cpu}/cpu_capacity", 1024 if cpu == BIG else 400)
            for name in ("cpuinfo_max_freq", "scaling_max_freq"):
                self.sysfs(f"devices/system/cpu/cpu{cpu}/cpufreq/{name}", kilohertz)
            self.sysfs(f"devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor", "performance")
        self.environment = {
            "PATH": f"{folder}/bin",
            "HOME": str(self.home),
            "NNLAP_SYSFS": f"{folder}/sys",
            "NNLAP_LOCK": f"{folder}/lock",
        }

    def start_shell(self, command, **options):
        words = ["/bin/sh", "-c", f"exec {command}"]
        return subprocess.Popen(words, env=self.environment, cwd="/", **options)

    def path(self, name):
        return Path(name)

    def require_writable(self, name):
        """This machine's own permissions decide."""

    def script(self, name, body):
        write_script(self.folder / "bin" / name, body)

    def sysfs(self, name, value):
        path = self.folder / "sys" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_text(f"{value}\n")
        path.with_suffix(".new").rename(path)

    def heat_to(self, degrees):
        (self.folder / "thermalservice").write_text("")
        self.sysfs("class/thermal/thermal_zone0/type", "cpu")
        self.sysfs("class/thermal/thermal_zone0/temp", degrees * 1000)

    def files(self):
        return {path: path.stat().st_ino for path in self.staged.rglob("*") if path.is_file()}

    def processes(self):
        """Those that have this phone's environment."""
        return marked_processes(f"PATH={self.folder}/bin")


class AdbServer:
    def __init__(self, folder, port):
        self.devices = []
        self.environment = {"ANDROID_ADB_SERVER_PORT": str(port), "HOME": str(folder)}
        self.environment |= dict.fromkeys(["ADB_MDNS", "ADB_USB", "ADB_EMU"], "0")

    def adb(self, *arguments):
        environment = os.environ | self.environment
        return subprocess.run(
            ["adb", *arguments], env=environment, capture_output=True, text=True
        ).stdout

    def plug_in(self, phone, authorised=True):
        device = AdbDevice(phone, authorised)
        self.devices.append(device)
        with subprocess.Popen(
            ["adb", "connect", device.serial],
            env=os.environ | self.environment,
            stdout=subprocess.DEVNULL,
        ) as connecting:
            self.await_state(device, "device" if authorised else "unauthorized")
            connecting.terminate()
        return device

    def await_state(self, device, state):
        wait_for(lambda: f"{device.serial}\t{state}" in self.adb("devices"))


def adb_shell(script, status=0):
    done = subprocess.run(
        ["adb", "shell", "-n", script], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@contextlib.contextmanager
def adb_server(folder):
    port = free_port()
    server = AdbServer(folder, port)
    with serving(["adb", "nodaemon", "server"], port, env=os.environ | server.environment):
        try:
            yield server
        finally:
            for device in server.devices:
                device.unplug()


@contextlib.contextmanager
def ssh_server(folder):
    """Yields an environment in which `ssh board` reaches it, with `folder`/home as its home."""
    port = free_port()
    (folder / "home").mkdir(parents=True)
    for key in ("host", "user"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
        )
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nPasswordAuthentication no\nUsePAM no\n"
        f"SetEnv HOME={folder}/home NNLAP_LOCK={folder}/lock\nSubsystem sftp internal-sftp\n"
    )
    (folder / "config").write_text(
        f"Host board\nIdentityFile {folder}/user\n"
        f"Host *\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentitiesOnly yes\n"
        f"IdentityFile {folder}/host\nUserKnownHostsFile {folder}/known\n"
    )
    # ssh finds a user's config through the password file, so it cannot be given a home.
    for program in ("ssh", "scp"):
        write_script(
            folder / "bin" / program, f'exec {shutil.which(program)} -F {folder}/config "$@"'
        )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with serving(["/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config"], port):
        yield {"PATH": f"{folder}/bin:{os.environ['PATH']}"}
