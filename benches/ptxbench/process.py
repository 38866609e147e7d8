"""Running one program at a time, and what that cost."""

import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """A failure that the user can act on. The message names its cause."""


@dataclass(frozen=True)
class Usage:
    """The cost of a process, its children included."""

    cpu_seconds: float
    wall_seconds: float
    peak_kib: int


@dataclass(frozen=True)
class Finished:
    stdout: str
    stderr: str
    usage: Usage


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def find_program(name: str, remedy: str) -> Path:
    found = shutil.which(name)
    if found is None:
        raise BenchError(f"{name} was not found: {remedy}")
    return Path(found).absolute()


def run(command: Command) -> Finished:
    """Runs `command` to its end, and raises BenchError unless it succeeds."""
    words = [str(word) for word in command]
    # A child of this process would inherit our own peak memory as its floor; GNU time is small.
    timer = find_program("time", "install GNU time (Debian's package `time`)")
    with tempfile.NamedTemporaryFile("r") as figures:
        cpu_before = _children_cpu_seconds()
        start = time.perf_counter()
        done = subprocess.run(
            [str(timer), "--format=%M", f"--output={figures.name}", *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        wall = time.perf_counter() - start
        if done.returncode != 0:
            lines = done.stderr.strip().splitlines()
            errors = [line for line in lines if "error" in line.lower()] or lines
            cause = [line[:600] for line in errors[:8]]
            cause.append(f"exit status {done.returncode} from: {shlex.join(words)}")
            raise BenchError("\n".join(cause))
        usage = Usage(_children_cpu_seconds() - cpu_before, wall, int(figures.read()))
    return Finished(done.stdout, done.stderr, usage)


def _children_cpu_seconds() -> float:
    spent = resource.getrusage(resource.RUSAGE_CHILDREN)
    return spent.ru_utime + spent.ru_stime
