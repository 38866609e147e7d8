"""Packs the corpus's runnable kernels, as each compiler compiles them, for `ptxsat-gpu`."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import corpus
from .cache import remember
from .corpus import Module, Output
from .measure import LLC, NVCC, OURS, common_name, ptxsat_command, with_llc, with_ptxsat
from .process import BenchError, log, run

# llc's PTX a second time. Its ratio to the first shows the noise.
CONTROL = "llc-again"
# nvcc gets groups of their own, so that its different rounding or a fault costs llc's nothing.
NVCC_GROUP = " [nvcc]"
FORMAT, MANIFEST = "ptxsat-kit", "manifest.json"
MOST_BYTES = 60 << 20
NAME_WIDTH = 80

Json = dict[str, Any]


@dataclass(frozen=True)
class Wishes:
    ptxsat: Path
    arch: str
    threads: int
    # For finding and checking one kernel's launch on the CPU.
    seconds: int


@dataclass(frozen=True)
class Runnable:
    symbol: str
    name: str
    launch: Json


def pack(modules: list[Module], wishes: Wishes, folder: Path) -> list[tuple[str, str]]:
    """Writes the kit, and returns each kernel that was left out with the reason."""
    files: dict[str, str] = {}
    groups: list[Json] = []
    skipped: list[tuple[str, str]] = []
    for module in modules:
        log(str(module))
        ir = corpus.to_ir(module, wishes.arch)
        kernels, reasons = _launches(ir, wishes)
        skipped += [(f"{module} {_shorten(name)}", reason) for name, reason in reasons]
        if not kernels:
            continue
        ptx = {
            LLC: with_llc(ir.text, wishes.arch).text,
            OURS: with_ptxsat(wishes.ptxsat, ir.text, wishes.arch, [], 1).text,
        }
        if module.is_cuda:
            ptx[NVCC] = with_version(corpus.nvcc(module, wishes.arch).text, corpus.PTX_VERSION)
        files |= {_file(module, compiler): text for compiler, text in ptx.items()}
        groups += groups_of(module, kernels, ptx)
    write(folder, wishes.arch, groups, files)
    return skipped


def write(folder: Path, arch: str, groups: list[Json], ptx: dict[str, str]) -> None:
    manifest = {"format": FORMAT, "version": 1, "arch": arch, "groups": groups}
    files = ptx | {MANIFEST: json.dumps(manifest, separators=(",", ":"))}
    if (folder / MANIFEST).exists() and FORMAT.encode() not in (folder / MANIFEST).read_bytes():
        raise BenchError(f"{folder / MANIFEST} is not a kit's manifest; choose another folder")
    if not groups:
        raise BenchError("none of these kernels has a launch")
    if (size := sum(map(len, files.values()))) > MOST_BYTES:
        raise BenchError(f"the kit would take {size >> 20} MiB; choose a part with --only")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    log(f"wrote {len(groups)} groups to {folder}, in {size / (1 << 20):.1f} MiB")


def groups_of(module: Module, kernels: list[Runnable], ptx: dict[str, str]) -> list[Json]:
    def version(name: str, compiler: str, entry: str) -> Json:
        return {"name": name, "ptx": _file(module, compiler), "entry": entry, "counts": None}

    by_llc, by_nvcc = parameters(ptx[LLC]), parameters(ptx.get(NVCC, ""))
    nvcc_symbols = {common_name(symbol): symbol for symbol in by_nvcc}
    groups: list[Json] = []
    for number, kernel in enumerate(kernels, 1):
        name = f"{module} {number} {_shorten(kernel.name)}"
        group = {"name": name, "kind": "kernel", "launch": kernel.launch}
        ours = version(OURS, OURS, kernel.symbol)
        stock, control = (version(role, LLC, kernel.symbol) for role in (LLC, CONTROL))
        groups.append(group | {"versions": [stock, ours, control]})
        twin = nvcc_symbols.get(common_name(kernel.symbol))
        if twin and by_nvcc[twin] == by_llc[kernel.symbol]:
            versions = [version(NVCC, NVCC, twin), ours]
            groups.append(
                group | {"name": name + NVCC_GROUP, "experimental": True, "versions": versions}
            )
    return groups


def parameters(ptx: str) -> dict[str, list[tuple[int, int]]]:
    """The size and alignment of each kernel's parameters."""

    def layout(declaration: str) -> tuple[int, int]:
        bits = re.search(r"\.[bfsu](\d+)\s", declaration)
        if bits is None:
            raise BenchError(f"this parameter has no size: {declaration.strip()}")
        # An `.align` after the type is that of what a pointer points to.
        align = re.search(r"\.align\s+(\d+)", declaration[: bits.start()])
        length = re.search(r"\[(\d+)\]", declaration)
        width = int(bits[1]) // 8
        return width * (int(length[1]) if length else 1), int(align[1]) if align else width

    return {
        symbol: [layout(one) for one in declarations.split(",") if one.strip()]
        for symbol, declarations in re.findall(r"\.entry\s+([\w$]+)\s*\(([^)]*)\)", ptx)
    }


def with_version(ptx: str, version: str) -> str:
    """nvcc names its own newest version, which an older driver refuses whatever the code uses."""
    return re.sub(r"^\.version .*", f".version {version}", ptx, count=1, flags=re.MULTILINE)


def _launches(ir: Output, wishes: Wishes) -> tuple[list[Runnable], list[tuple[str, str]]]:
    """A launch is checked against the IR alone, so it serves every build of ptxsat."""
    flags = ["--plans=1", f"--threads={wishes.threads}", f"--timeout={wishes.seconds}"]

    def make() -> Json:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "module.ll")
            source.write_text(ir.text)
            program, *target = ptxsat_command(wishes.ptxsat, source, wishes.arch)
            done = run([program, "cost", "kit", *target, *flags, "-o", folder])
            groups = json.loads(Path(folder, MANIFEST).read_text())["groups"]
        log(f"  launches: {done.usage.cpu_seconds:.0f} s")
        kernels = [
            (g["versions"][0]["entry"], g["name"].removeprefix(f"{source}:"), g["launch"])
            for g in groups
            if g["kind"] == "kernel"
        ]
        skips = re.findall(rf"{re.escape(str(source))}: (.*?): skipped: (.*)", done.stderr)
        return {"kernels": kernels, "skipped": skips}

    kept = remember("launches", [ir.text, wishes.arch, *flags], make)
    return [Runnable(*k) for k in kept["kernels"]], [(n, why) for n, why in kept["skipped"]]


def _file(module: Module, compiler: str) -> str:
    return f"{module.library}-{module.name}.{compiler}.ptx"


def _shorten(name: str) -> str:
    """Without parameters, template arguments and namespaces, which can take thousands of bytes."""
    bare = re.split(r"[<(]", name.replace("(anonymous namespace)", ""))[0]
    return re.split(r"::| ", bare)[-1][:NAME_WIDTH]
