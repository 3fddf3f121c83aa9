"""A new Debian in a folder, from this machine's own package sources. It needs root."""

import os
import re
import shutil
import sys
from pathlib import Path

from bench.harness import output_of

# The mounts and the processes end with the command, so that the folder is safe to remove.
ENTER = """
mount -t proc proc "$0/proc"
for folder in dev sys; do mount --rbind "/$folder" "$0/$folder"; done
exec chroot "$0" "$@"
"""


def debians_sources() -> list[str]:
    line = "deb $(REPO_URI) $(RELEASE) $(COMPONENT)"
    filters = ["Origin: Debian", "Identifier: Packages"]
    listing = ["apt-get", "indextargets", "--format", line, *filters]
    if not output_of(*listing):  # A container's lists are often cleaned away.
        output_of("apt-get", "update")
    if not (found := output_of(*listing).splitlines()):
        raise RuntimeError("apt knows no source of Debian's")
    return sorted(set(found))


def pips_settings() -> dict[str, str]:
    """As variables of the environment, with the proxies and the certificates."""
    listed = output_of(sys.executable, "-m", "pip", "config", "list")
    pairs = re.findall(r"^(?:global|install)\.([\w-]+)='(.*)'$", listed, re.MULTILINE)
    settings = {f"PIP_{key.upper().replace('-', '_')}": value for key, value in pairs}
    wanted = re.compile(r"PIP_.*|SSL_CERT_FILE|.*_proxy", re.IGNORECASE)
    return settings | {name: value for name, value in os.environ.items() if wanted.fullmatch(name)}


class DebianRoot:
    def __init__(self, folder: Path, variant: str, packages: list[str]) -> None:
        """`variant` is mmdebstrap's: "apt" is the least that installs more, "extract" is less."""
        self.folder = folder
        self.environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"}
        self.proxies = output_of("apt-config", "dump", "Acquire::http", "Acquire::https")
        options = [f"--variant={variant}", f"--include={','.join(packages)}"]
        options += [f"--aptopt={line}" for line in self.proxies.splitlines()]
        output_of("mmdebstrap", "--quiet", *options, "bookworm", folder, *debians_sources())
        for name in ("proc", "dev", "sys", "tmp", "root"):
            (folder / name).mkdir(exist_ok=True)

    def let_it_install(self) -> None:
        """Lets apt and pip reach what they reach from this machine, and start no service."""
        settings = pips_settings()
        self.environment |= settings
        for name in ["/etc/hosts", "/etc/resolv.conf", *settings.values()]:
            if name.startswith("/") and Path(name).is_file():
                copy = self.folder / name.lstrip("/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.unlink(missing_ok=True)
                shutil.copyfile(name, copy)
        policy = self.folder / "usr/sbin/policy-rc.d"
        policy.write_text("#!/bin/sh\nexit 101\n")
        policy.chmod(0o755)

    def command(self, *words: object) -> list[str]:
        """What runs `words` inside."""
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        apart = ["unshare", "--mount", "--pid", "--kill-child"]
        return [
            "env",
            "-i",
            *variables,
            *apart,
            "sh",
            "-ec",
            ENTER,
            *map(str, (self.folder, *words)),
        ]
