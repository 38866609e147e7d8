"""The compilers and headers that the benchmark needs, installed into the cache on first use."""

import json
import os
import shutil
import sys
from functools import cache
from pathlib import Path

from .cache import CACHE, REPOSITORY, digest
from .process import BenchError, find_program, log, run

PACKAGES = {
    "nvcc": (
        "nvidia-cuda-nvcc==13.5.37",
        "nvidia-nvvm==13.5.79",
        "nvidia-cuda-crt==13.5.79",
        "nvidia-cuda-runtime==13.5.76",
        "nvidia-cuda-cccl==13.3.5.0.6",
        "nvidia-cuda-nvdisasm==13.5.76",
    ),
    # For clang 22, which supports CUDA up to 12.9.
    "cuda12": (
        "nvidia-cuda-nvcc-cu12==12.9.86",
        "nvidia-cuda-runtime-cu12==12.9.79",
        "nvidia-cuda-cccl-cu12==12.9.27",
        "nvidia-curand-cu12==10.3.10.19",
    ),
    "cmake": ("cmake==4.5.2", "nvidia-cuda-cuobjdump==13.5.76"),
    "cutlass": ("nvidia-cutlass==4.2.0.0",),
    "warp": ("warp-lang==1.20.1", "numpy==2.4.6"),
    "zig": ("ziglang==0.17.1",),
}


@cache
def installed(group: str) -> Path:
    """The folder that holds a group of PACKAGES. Its name changes with their versions."""
    folder = CACHE / "packages" / f"{group}-{digest(PACKAGES[group])[:8]}"
    if not folder.exists():
        log(f"installing {' '.join(PACKAGES[group])}")
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        options = ["--quiet", "--no-deps", "--no-compile", "--target", str(partial)]
        run([sys.executable, "-m", "pip", "install", *options, *PACKAGES[group]])
        partial.rename(folder)
    return folder


def nvidia_tool(name: str) -> Path:
    return installed("nvcc") / "nvidia" / "cu13" / "bin" / name


def llvm_tool(name: str) -> Path:
    return find_program(f"{name}-22", "install Debian's packages clang-22 and llvm-22")


def find_ptxsat(given: str | None) -> Path:
    """The program that --ptxsat names, or else a release build of this checkout."""
    if given:
        return find_program(given, "--ptxsat takes the path of a program")
    log("building ptxsat")
    cargo = find_program("cargo", "install Rust, or pass --ptxsat")
    flags = ["--release", "--bins", "--message-format=json-render-diagnostics"]
    messages = run([cargo, "build", *flags, "--manifest-path", REPOSITORY / "Cargo.toml"]).stdout
    built = (json.loads(line).get("executable") for line in messages.splitlines())
    return Path(next(filter(None, built))).with_name("ptxsat")


@cache
def has_flag(ptxsat: Path, flag: str, *subcommand: str) -> bool:
    """An older ptxsat can still be measured, without the figures that need a newer flag."""
    return flag in run([ptxsat, *subcommand, "--help"]).stdout.split()


def cccl_headers() -> Path:
    return installed("nvcc") / "nvidia" / "cu13" / "include" / "cccl"


def cutlass_headers() -> Path:
    return installed("cutlass") / "cutlass_library" / "source" / "include"


def warp_headers() -> Path:
    return installed("warp") / "warp" / "native"


def eigen_headers() -> Path:
    for prefix in ("/usr", "/usr/local"):
        if (folder := Path(prefix, "include", "eigen3")).is_dir():
            return folder
    raise BenchError("Eigen's headers were not found: install Debian's package libeigen3-dev")


@cache
def cuda_folder_for_clang() -> Path:
    """Joins NVIDIA's packages into the layout that clang's --cuda-path and CMake expect."""
    packages = installed("cuda12") / "nvidia"
    folder = packages.parent / "cuda"
    if not (folder / "lib64").exists():
        partial = folder.with_suffix(".partial")
        for stale in (partial, folder):
            shutil.rmtree(stale, ignore_errors=True)
        for package in ("cuda_nvcc", "cuda_runtime", "cuda_cccl", "curand"):
            headers = packages / package / "include"
            shutil.copytree(headers, partial / "include", dirs_exist_ok=True)
        (partial / "bin").mkdir()
        links = {"nvvm": packages / "cuda_nvcc/nvvm", "lib64": packages / "cuda_runtime/lib"}
        links["bin/ptxas"] = packages / "cuda_nvcc/bin/ptxas"
        # CUDA 12's packages have no other program.
        links |= {f"bin/{it}": nvidia_tool(it) for it in ("bin2c", "fatbinary", "nvcc", "nvlink")}
        for name, target in links.items():
            (partial / name).symlink_to(os.path.relpath(target, (folder / name).parent))
        partial.rename(folder)
    return folder


@cache
def version_of(program: Path) -> str:
    # LLVM's tools name the host's CPU, which has no bearing on their output.
    lines = run([program, "--version"]).stdout.splitlines()
    return "\n".join(line for line in lines if "Host CPU" not in line)
