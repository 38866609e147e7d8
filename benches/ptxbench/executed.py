"""What a thread executes in each compiler's PTX, as `ptxsat compare --run` counts it."""

import json
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from .cache import REPOSITORY, digest, remember
from .process import Command, log, run

SPACES = ("global", "shared", "local", "const", "param")


@dataclass(frozen=True)
class Work:
    """Means over the threads of a launch."""

    instructions: float
    memory: float
    constant_reads: float = 0
    # By space: the accesses that name it, and the generic ones that landed there.
    named: dict[str, float] = field(default_factory=dict)
    generic: dict[str, float] = field(default_factory=dict)

    def reaching(self, space: str) -> float:
        return self.named.get(space, 0) + self.generic.get(space, 0)


@dataclass
class KernelRun:
    """One kernel's launch. Each dictionary is by compiler."""

    work: dict[str, Work] = field(default_factory=dict)
    # Why there are no counts.
    not_run: dict[str, str] = field(default_factory=dict)
    # How the PTX differs from the IR, or is unsafe.
    wrong: dict[str, str] = field(default_factory=dict)


def count(
    compare: Command, ir: str, ptx: dict[str, str], launches: Path | None
) -> dict[str, KernelRun]:
    """`compare` is the command without its files. The kernels are by their symbols in the IR."""

    def make() -> dict[str, Any]:
        log("  executing")
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "module.ll")
            source.write_text(ir)
            flags = ["--run", "--no-compile", "--json"]
            flags += [f"--inputs={launches}"] if launches else []
            for compiler, text in ptx.items():
                Path(folder, compiler).write_text(text)
                flags.append(f"--with={compiler}={Path(folder, compiler)}")
            return {"kernels": json.loads(run([*compare, source, *flags]).stdout)["executed"]}

    target = [word for word in compare if isinstance(word, str)]
    inputs: list[str | Path] = [_interpreter(), *target, ir, launches or "", *ptx, *ptx.values()]
    kernels = remember("executed", inputs, make)["kernels"]
    return {kernel["symbol"]: parse(kernel, list(ptx)) for kernel in kernels}


def parse(kernel: dict[str, Any], compilers: list[str]) -> KernelRun:
    """Reads one element of the JSON's `executed`."""
    if kernel["not_run"]:
        return KernelRun(not_run=dict.fromkeys(compilers, kernel["not_run"]))
    found, threads = KernelRun(), kernel["threads"]
    for side in kernel["compilers"]:
        compiler, counts = side["compiler"], side["counts"]
        if side["failure"]:
            found.wrong[compiler] = side["failure"]
        if counts is None:
            found.not_run[compiler] = side["not_run"]
            continue
        found.work[compiler] = Work(
            instructions=counts["instructions"] / threads,
            memory=counts["memory_accesses"] / threads,
            constant_reads=counts["constant_reads"] / threads,
            named={space: counts["named"][space] / threads for space in SPACES},
            generic={space: counts["generic"][space] / threads for space in SPACES},
        )
    return found


@cache
def _interpreter() -> str:
    """Counts outlive a build of ptxsat, but not a change to how they are taken."""
    return digest(sorted(Path(REPOSITORY, "src", "tools", "check").rglob("*.rs")))
