"""An interactive bash or zsh on a terminal of its own."""

import os
import pty
import re
import select
import subprocess

PROGRAMS = {"bash": ["bash", "--norc", "--noprofile", "-i"], "zsh": ["zsh", "-f", "-i"]}
STARTS = {"bash": ":", "zsh": "bindkey -e; autoload -U compinit; compinit -u -D"}
# Its own echo does not look like what it prints.
STAND_IN = r"""nnlap() { printf '\1'; printf '%s\2' "$@"; printf '\3'; }"""
PROMPT = b"ready>"


class Shell:
    """Its `nnlap` only prints its arguments."""

    def __init__(self, name, folder, setup):
        self.terminal, other_end = pty.openpty()
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "dumb", "HISTFILE": ""}
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *PROGRAMS[name]],
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            cwd=folder,
            env=env | {"PS1": PROMPT.decode(), "INPUTRC": "/dev/null", "LC_ALL": "C.UTF-8"},
        )
        os.close(other_end)
        self.read_until(PROMPT)
        self.type(f"{STARTS[name]}; {STAND_IN}; {setup}; nnlap")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)

    def read_until(self, pattern):
        screen = b""
        while not re.search(pattern, screen, re.S):
            assert select.select([self.terminal], [], [], 60)[0], screen
            screen += os.read(self.terminal, 65536)
        return screen.decode()

    def type(self, keys):
        os.write(self.terminal, f"{keys}\n".encode())
        screen = self.read_until(b"\3.*" + PROMPT)
        assert not re.search(r"bash: |zsh: |_\w+:\S* ", screen.replace(keys, "")), screen
        return screen

    def arguments_after(self, keys):
        screen = self.type(f"nnlap {keys}")
        return screen[screen.index("\1") + 1 : screen.index("\3")].split("\2")[:-1]
