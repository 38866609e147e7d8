"""The modules of the corpus, and how each front end compiles them."""

import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from . import rust, toolchain
from .cache import CACHE, REPOSITORY, remember, write_atomically
from .process import BenchError, Command, Usage, log, run

SOURCES = REPOSITORY / "benches" / "corpus"
PTX_VERSION = "8.8"
PTX_FEATURE = "ptx" + PTX_VERSION.replace(".", "")


@dataclass(frozen=True)
class Module:
    library: str
    name: str
    source: Path

    def __str__(self) -> str:
        return f"{self.library}/{self.name}"

    @property
    def is_cuda(self) -> bool:
        return self.source.suffix not in (".rs", ".zig")

    @property
    def launches(self) -> Path | None:
        """A file for `--inputs`, where guessed launches will not do."""
        file = SOURCES / self.library / f"{self.name}.toml"
        return file if file.exists() else None

    def artifact(self, arch: str, extension: str) -> Path:
        """Where the latest IR (`ll`) or a compiler's latest PTX (`llc.ptx`) is left to read."""
        return CACHE / arch / self.library / f"{self.name}.{extension}"


@dataclass(frozen=True)
class Output:
    """The IR or PTX that a compiler wrote."""

    text: str
    usage: Usage


def modules(selectors: list[str]) -> list[Module]:
    """The modules named as LIBRARY or LIBRARY/MODULE, or all of them."""
    found = [
        Module(source.parent.name, source.stem, source)
        for source in sorted(SOURCES.glob("*/*"))
        if source.suffix in (".cu", ".rs", ".zig")
    ]
    listing = SOURCES / "warp" / "examples.txt"
    lines = listing.read_text().splitlines()
    found += [Module("warp", line, listing) for line in lines if line and line[0] != "#"]
    for selector in selectors:
        if not any(selector in (module.library, str(module)) for module in found):
            known = ", ".join(map(str, found))
            raise BenchError(f"no library or module is called {selector}; the modules are {known}")
    return [m for m in found if not selectors or m.library in selectors or str(m) in selectors]


def compile_now(command: Callable[[Path], Command]) -> Output:
    """Runs the command that writes the given file."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        usage = run(command(out)).usage
        return Output(out.read_text(), usage)


def compile_once(
    label: str, inputs: list[str | Path], command: Callable[[Path], Command]
) -> Output:
    """Like `compile_now`, unless the output for these inputs and flags is cached."""

    def make() -> dict[str, object]:
        log(f"  {label}")
        return asdict(compile_now(command))

    kept = remember(label, [*inputs, *_flags(command(Path("out")))], make)
    return Output(kept["text"], Usage(**kept["usage"]))


def _flags(command: Command) -> list[str]:
    """The part of a command that does not change when the checkout moves."""
    return [word for word in command if isinstance(word, str)]


def to_ir(module: Module, arch: str) -> Output:
    if module.is_cuda:
        return _clang(module, arch)
    return _rustc(module, arch) if module.source.suffix == ".rs" else _zig(module, arch)


def nvcc(module: Module, arch: str) -> Output:
    program, source = toolchain.nvidia_tool("nvcc"), cuda_source(module)
    flags = [f"-arch={arch}", "-ptx", "--expt-relaxed-constexpr", "--extended-lambda"]
    flags += _cuda_flags(module)
    inputs: list[str | Path] = [str(program), source, *_local_headers(module)]
    return compile_once("nvcc", inputs, lambda out: [program, *flags, source, "-o", out])


def clang_flags(module: Module, arch: str) -> list[str]:
    flags = ["-xcuda", f"--cuda-gpu-arch={arch}", f"--cuda-feature=+{PTX_FEATURE}"]
    return [*flags, f"--cuda-path={toolchain.cuda_folder_for_clang()}", *_cuda_flags(module)]


def _clang(module: Module, arch: str) -> Output:
    program, source = toolchain.llvm_tool("clang"), cuda_source(module)
    flags = [*clang_flags(module, arch), "--cuda-device-only", "-S", "-emit-llvm"]
    inputs: list[str | Path] = [toolchain.version_of(program), source, *_local_headers(module)]
    return compile_once("clang", inputs, lambda out: [program, *flags, source, "-o", out])


def _rustc(module: Module, arch: str) -> Output:
    """The crate, linked with `core` and optimised again, as a linker for this target leaves it."""
    rustc, linker, opt = rust.rustc(), *map(toolchain.llvm_tool, ("llvm-link", "opt"))

    def make() -> dict[str, object]:
        log("  rustc")
        sysroot = rust.sysroot_for(arch)
        libraries = sorted(sysroot.rglob("*.rlib"), reverse=True)  # `core` needs the other.
        with tempfile.TemporaryDirectory() as folder:
            crate, linked, out = (Path(folder, name) for name in ("crate.ll", "linked.bc", "out"))
            compiler: Command = ["env", "RUSTC_BOOTSTRAP=1", rustc, "--sysroot", sysroot]
            usage = run([*compiler, *flags, module.source, "-o", crate]).usage
            run([linker, "--only-needed", "--ignore-non-bitcode", crate, *libraries, "-o", linked])
            kernels = re.findall(
                r"^define .*ptx_kernel void @(\w+)", crate.read_text(), re.MULTILINE
            )
            keep = f"--internalize-public-api-list={','.join(kernels)}"
            run([opt, *passes, keep, "-S", linked, "-o", out])
            # Its first line names the temporary file.
            return asdict(Output(out.read_text().split("\n", 1)[1], usage))

    flags = [f"--target={rust.TARGET}", "--crate-type=cdylib", "--edition=2024"]
    flags += ["--emit=llvm-ir", "-Copt-level=3", "-Ccodegen-units=1", f"-Ctarget-cpu={arch}"]
    passes = ["--strip-debug", "--passes=internalize,default<O3>"]
    versions = map(toolchain.version_of, (rustc, opt))
    kept = remember("rustc", [*versions, module.source, *flags, *passes], make)
    return Output(kept["text"], Usage(**kept["usage"]))


def _zig(module: Module, arch: str) -> Output:
    program = toolchain.installed("zig") / "ziglang" / "zig"
    flags = ["build-obj", "-target", "nvptx64-cuda", f"-mcpu={arch}", "-OReleaseFast", "-fstrip"]
    flags += ["-fno-emit-bin", "-fno-ubsan-rt"]
    flags += ["--cache-dir", str(CACHE / "zig"), "--global-cache-dir", str(CACHE / "zig")]
    inputs: list[str | Path] = [str(program), module.source, *_local_headers(module)]
    return compile_once(
        "zig", inputs, lambda out: [program, *flags, module.source, f"-femit-llvm-ir={out}"]
    )


def _cuda_flags(module: Module) -> list[str]:
    """What clang and nvcc are both given, so that they compile the same library code."""
    flags = ["-std=c++17", "-O3", "-w", "-DNDEBUG", f"-I{toolchain.cccl_headers()}"]
    match module.library:
        case "cutlass":
            flags += [f"-I{toolchain.cutlass_headers()}"]
        case "eigen":
            flags += [f"-I{toolchain.eigen_headers()}"]
        case "warp":
            flags += [f"-I{toolchain.warp_headers()}", "-DWP_ENABLE_CUDA=1"]
    return flags


def _local_headers(module: Module) -> list[Path]:
    return sorted(module.source.parent.glob("include/*"))


def cuda_source(module: Module) -> Path:
    if module.library != "warp":
        return module.source
    generator = SOURCES / "warp" / "generate.py"
    packages = toolchain.installed("warp")
    generated = compile_once(
        "warp",
        [generator],
        lambda out: [Path(sys.executable), generator, str(packages), module.name, out],
    )
    source = CACHE / "generated" / f"{module.name}.cu"
    write_atomically(source, generated.text)
    return source
