"""The strict phone: arm64 under qemu, with the limits and the lies of a retail Android phone."""

import errno
import os
import shutil

from tests.support.arm64.kernel import Kernel
from tests.support.arm64.root import Root
from tests.support.devices import BIG, DUMPS, PROPERTIES

WORK_FOLDER = "/data/local/tmp"
ZONES = "/sys/class/thermal"
THERMOMETER, CELSIUS = "cpu-1-0-usr", 36.5

# Sensors of type -1 are of no known kind, and the last of these is a percentage.
LIARS = [(-1, "sdr0", -12983.0), (-1, "mmw0", 4385.0), (-1, "pa1", 3.4028235e38), (8, "socd", 80.0)]


class StrictPhone:
    """Plug it in with AdbServer.plug_in, and switch it off afterwards."""

    def __init__(self, folder):
        self.root = root = Root(folder / "root", "/system", [WORK_FOLDER])
        self.environment = root.environment | {"HOME": "/", "USER": "shell"}
        self.work_folder = root.path(WORK_FOLDER)

        properties = PROPERTIES | {"ro.product.cpu.abi": "arm64-v8a", "ro.build.type": "user"}
        listing = "\n".join(f"[{key}]: [{value}]" for key, value in properties.items())
        cases = "".join(f"{key}) echo '{value}';; " for key, value in properties.items())
        root.script("getprop", f"case ${{1-}} in '') echo '{listing}';; {cases}*) echo;; esac")
        root.script("dumpsys", 'print -r -- "$(</system/dumps/$1)"')
        root.script("cmd", f'echo "$*" >>{WORK_FOLDER}/cmd.log')
        root.write("/system/dumps/battery", DUMPS["battery"])
        self.set_thermal_status(0)

        for zone, (name, reading) in enumerate([("lmh-dcvs-00", 75), (THERMOMETER, CELSIUS)]):
            root.write(f"{ZONES}/thermal_zone{zone}/type", name)
            root.write(f"{ZONES}/thermal_zone{zone}/temp", round(1000 * reading))
        root.path(ZONES).chmod(0)

        self.kernel = Kernel()
        self.big_core = self.kernel.big_core

    def set_thermal_status(self, status, celsius=CELSIUS, cause=THERMOMETER, cooling=0):
        """`cause` is the sensor that has that status, and `cooling` how far a clock is held back.

        With `celsius` None, the service lists only the sensors that lie.
        """
        sensors = LIARS + ([] if celsius is None else [(-1, THERMOMETER, celsius)])
        rows = "".join(
            f"\tTemperature{{mValue={value}, mType={kind}, mName={name}, "
            f"mStatus={status if name == cause else 0}}}\n"
            for kind, name, value in sensors
        )
        self.root.write(
            "/system/dumps/thermalservice",
            f"IsStatusOverride: false\nThermal Status: {status}\nCached temperatures:\n"
            "\tTemperature{mValue=90.0, mType=0, mName=CPU, mStatus=0}\nHAL Ready: true\n"
            f"Current temperatures from HAL:\n{rows}Current cooling devices from HAL:\n"
            f"\tCoolingDevice{{mValue={cooling}, mType=2, mName=cpufreq-cpu{BIG}}}",
        )

    def allow_reading_zones(self):
        """Some vendors' policies do."""
        self.root.path(ZONES).chmod(0o755)

    def start_shell(self, command, **options):
        words = self.root.command("/system/bin/sh", "-c", command)
        return self.kernel.start(words, env=self.environment, **options)

    def path(self, name):
        return self.root.path(name)

    def require_writable(self, name):
        if not self.path(name).parent.resolve().is_relative_to(self.work_folder.resolve()):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    def switch_off(self):
        self.kernel.halt()
        self.allow_reading_zones()
        shutil.rmtree(self.work_folder)  # The engines are too large to keep for every test.
