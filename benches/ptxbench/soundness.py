"""Packs the cases of tests/cases/soundness, each beside a kernel that stores its right result.

Stock LLVM is wrong on some of them, so neither compiler can be the other's reference. The results
here are worked out from the IR.
"""

import re
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .cache import REPOSITORY
from .corpus import PTX_VERSION
from .kit import Json, write
from .process import BenchError, run

CASES = REPOSITORY / "tests" / "cases" / "soundness"
TABLE = list(range(100, 1200))


@dataclass(frozen=True)
class Pointer:
    """To a buffer that starts with these words."""

    words: list[int]


@dataclass(frozen=True)
class Launch:
    # A list is of 32-bit words.
    arguments: list[Pointer | list[int] | bytes]
    output: list[int]
    blocks: int = 1
    threads: int = 1
    # Which of the pointers is to the output.
    into: int = 0


OUT = Pointer([0])
LAUNCHES = {
    "addresses-of-no-space": Launch([OUT, b"\1", [2], [9]], [9]),
    "bounds-check-far-past-shared-table": Launch([OUT, [1 << 29]], [1]),
    "cycles-in-dead-block": Launch([OUT, [1, 2, 3, 4], TABLE[:4], [1]], [TABLE[1] + 3]),
    "entry-load-at-the-limit": Launch([OUT, TABLE[:1086]], [TABLE[5]], blocks=5),
    "entry-load-of-large-parameters": Launch([OUT, TABLE[:1087]], [TABLE[5]], blocks=5),
    "extended-narrow-arguments": Launch([OUT, b"\3", b"\5", b"\7"], [22]),
    "four-bit-kernel-argument": Launch([OUT, b"\5"], [5]),
    "helper-selects-between-lent-arguments": Launch([OUT, [1, 2, 3, 4], [5, 6, 7, 8], b"\0"], [5]),
    "huge-value-stored-after-a-write": Launch(
        [Pointer(TABLE[:528]), Pointer([0] * 528)], TABLE[:528], into=1
    ),
    "internal-kernel-keeps-its-layout": Launch([[2], TABLE[:4], bytes(6), OUT], [TABLE[2]]),
    "invoke-of-a-helper": Launch([Pointer([0, 0, 0]), [3, 4]], [0, 0, 4]),
    "lending-helper-selects-between-numbers": Launch([OUT, [10] * 4, [1], [2], b"\0"], [12]),
    "local-slots-used-as-declared": Launch([OUT, [4], b"\1"], [9]),
    "long-copy-in-front-of-alloca": Launch(
        [Pointer([1, 2, 3, 4, 0]), TABLE[:320], [7], [6]], [1, 2, 3, 4, 3]
    ),
    "noduplicate-is-not-cloned": Launch([OUT, Pointer([7])], [24]),
    "null-beside-the-first-variable": Launch([OUT, b"\0", [0]], [65]),
    "odd-integer-widths": Launch(
        [
            Pointer([0, 0]),
            b"\0\x08",
            [0x123456],
            [0, 0x8000],
            [0, 0, 1, 0],
            [8, 0xABCDEF, 0, 0],
            [0, 0, 5 << 6, 0],
        ],
        [0xFFB8EF2B, 0x20007FFF],
    ),
    "over-aligned-by-type-or-as-a-value": Launch(
        [TABLE[:16], TABLE[:8], TABLE[:32], Pointer([0, 0])], [0, 3 * TABLE[4]]
    ),
    "over-aligned-parameter-address": Launch([TABLE[:8], OUT, [50]], [TABLE[5]], blocks=5),
    "padding-passed-by-value": Launch(
        [Pointer([0x100, 0, 0x10000, 0, 0, 0]), Pointer([0, 0]), b"\1"], [0x20107, 0], into=1
    ),
    "phi-of-null-and-stack-slot": Launch([OUT, b"\0", [9]], [1]),
    "pointer-far-below-a-stack-slot": Launch([OUT, [1 << 31]], [1]),
    "pointer-steps-below-a-constant-table": Launch([Pointer([0, 1]), [3]], [11, 0]),
    "pointer-steps-below-first-variable": Launch([OUT, [5]], [12]),
    "poison-field-in-copied-struct": Launch([OUT, [11, 0], [22, 0], [1]], [22]),
    "poison-field-in-struct-copied-out": Launch([Pointer([1, 1]), [5, 6], [9]], [9, 0]),
    "read-before-release-store": Launch([OUT, Pointer([42]), Pointer([0]), [1]], [42]),
    "readonly-struct-cast-to-local": Launch([OUT, TABLE[:4], [2]], [TABLE[2]]),
    "readonly-struct-cast-to-local-in-a-helper": Launch([OUT, TABLE[:4]], [TABLE[1]]),
    "relative-address-as-helper-parameter": Launch([OUT, [77]], [77]),
    "relative-address-in-halves": Launch([OUT, Pointer([0x10000])], [0x10007]),
    "relative-address-through-memory": Launch(
        [Pointer([0] * 4), Pointer([0]), [77]], [77] * 4, threads=4
    ),
    "round-trip-after-a-step-to-shared": Launch([OUT], [7]),
    "self-offset-in-dead-block": Launch([OUT, TABLE[:4], [3]], [TABLE[3]]),
    "shared-compare-through-integer": Launch([Pointer([0, 1]), [0, 0]], [1, 0]),
    "short-pointers-and-a-by-value-helper": Launch([OUT, TABLE[:8], [3], [4]], [TABLE[4]]),
    "stack-slot-declared-in-local-space": Launch([OUT, TABLE[:32], [17]], [TABLE[17]]),
    "vector-cast-from-shared": Launch([OUT, [1]], [22]),
    "wide-value-shifted-in-place": Launch([Pointer(TABLE[:33])], [TABLE[0], *TABLE[:32]]),
    "wide-values-stored-after-a-write": Launch(
        [Pointer(TABLE[:32]), Pointer([0] * 32)], TABLE[:32], into=1
    ),
    "write-through-vector-of-pointers": Launch([OUT, Pointer([10, 20]), [0, 2]], [12]),
}


def pack(ptxsat: Path, arch: str, folder: Path) -> list[tuple[str, str]]:
    """Writes the kit, and returns what was left out with the reason."""
    files: dict[str, str] = {}
    groups: list[Json] = []
    skipped = []
    for case in sorted(CASES.glob("*.ll")):
        launch = LAUNCHES.get(case.stem)
        if launch is None:
            skipped.append((case.stem, "it has no launch here"))
            continue
        right = f"{case.stem}.right.ptx"
        files[right] = right_kernel(launch, arch)
        for compiler, flags in (("ptxsat", []), ("stock", ["--stock"])):
            name, file = f"{case.stem} [{compiler}]", f"{case.stem}.{compiler}.ptx"
            try:
                files[file] = _compile(ptxsat, case, ["--arch", arch, *flags])
            except BenchError as error:
                skipped.append((name, str(error).splitlines()[0]))
                continue
            entry = re.findall(r"\.entry (\w+)", files[file])[0]
            versions = [
                {"name": "right", "ptx": right, "entry": "right"},
                {"name": compiler, "ptx": file, "entry": entry},
            ]
            group = {"name": name, "kind": "kernel", "experimental": compiler == "stock"}
            groups.append(group | {"launch": describe(launch), "versions": versions})
    write(folder, arch, groups, files)
    return skipped


def _compile(ptxsat: Path, case: Path, flags: list[str]) -> str:
    # All blocks write one word. With the grid's size for the block's number, they agree on it.
    ir = case.read_text().replace("sreg.ctaid", "sreg.nctaid")
    own_flags = " ".join(re.findall(r"^; ARGS: (.*)", ir, re.MULTILINE)).split()
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, case.name)
        source.write_text(ir)
        return run([ptxsat, source, "--ptx", PTX_VERSION, *flags, *own_flags]).stdout


def describe(launch: Launch) -> Json:
    def contents(value: list[int] | bytes) -> Json:
        data = value if isinstance(value, bytes) else struct.pack(f"<{len(value)}I", *value)
        return {"size": len(data), "fill": {"repeat": data.hex()}}

    arguments: list[Json] = []
    buffers: list[Json] = []
    for argument in launch.arguments:
        if isinstance(argument, Pointer):
            arguments.append({"size": 8, "pointers": [{"offset": 0, "buffer": len(buffers)}]})
            buffers.append(contents(argument.words) | {"scratch": len(buffers) != launch.into})
        else:
            arguments.append(contents(argument))
    shape = {"grid": [launch.blocks, 1, 1], "block": [launch.threads, 1, 1]}
    return shape | {"arguments": arguments, "buffers": buffers}


def right_kernel(launch: Launch, arch: str) -> str:
    arguments = describe(launch)["arguments"]
    out = [n for n, argument in enumerate(arguments) if "pointers" in argument][launch.into]
    parameters = (f".param .align 8 .b8 p{n}[{it['size']}]" for n, it in enumerate(arguments))
    lines = [
        f".version {PTX_VERSION}\n.target {arch}\n.address_size 64",
        f".visible .entry right({', '.join(parameters)}) {{",
        f".reg .b64 %out;\nld.param.b64 %out, [p{out}];",
        *(f"st.u32 [%out+{4 * n}], {word};" for n, word in enumerate(launch.output)),
        "ret;\n}\n",
    ]
    return "\n".join(lines)
