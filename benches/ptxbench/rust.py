"""Rust's `core` for the GPU, built from its source."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

from .cache import CACHE, digest
from .process import find_program, log, run
from .toolchain import version_of

TARGET = "nvptx64-nvidia-cuda"


def rustc() -> Path:
    return find_program("rustc", "install Rust")


def cargo_settings() -> list[str]:
    """The variables with which a stable cargo takes -Zbuild-std."""
    return ["RUSTC_BOOTSTRAP=1", f"__CARGO_TESTS_ONLY_SRC_ROOT={_library_sources()}"]


@cache
def sysroot_for(arch: str) -> Path:
    """A folder for rustc's --sysroot, with `core` built for the GPU."""
    sysroot = CACHE / "packages" / f"core-{arch}-{digest([version_of(rustc())])[:8]}"
    if sysroot.exists():
        return sysroot
    log(f"building Rust's core for {arch}")
    settings = [*cargo_settings(), f"RUSTFLAGS=-Ctarget-cpu={arch}"]
    partial = sysroot.with_suffix(".partial")
    libraries = partial / "lib" / "rustlib" / TARGET / "lib"
    shutil.rmtree(partial, ignore_errors=True)
    libraries.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "Cargo.toml")
        manifest.write_text('package.name = "empty"\nlib.path = "empty.rs"\n[workspace]\n')
        Path(folder, "empty.rs").write_text("#![no_std]\n")
        cargo = find_program("cargo", "install Rust")
        flags = ["--release", "-Zbuild-std=core", "--target", TARGET, "--target-dir", folder]
        run(["env", *settings, cargo, "build", *flags, "--manifest-path", manifest])
        for name in ("core", "compiler_builtins"):
            for library in Path(folder, TARGET).rglob(f"lib{name}-*.r[lm]*"):
                shutil.copy(library, libraries)
    partial.rename(sysroot)
    return sysroot


def _library_sources() -> Path:
    """The toolchain's own rust-src, or else conda-forge's of the same version."""
    inside = Path("lib", "rustlib", "src", "rust", "library")
    if (own := Path(run([rustc(), "--print=sysroot"]).stdout.strip(), inside)).is_dir():
        return own
    package = f"rust-src={version_of(rustc()).split()[1]}"
    prefix = CACHE / "packages" / package.replace("=", "-")
    if not (prefix / inside).is_dir():
        log(f"installing {package}")
        micromamba = find_program(
            "micromamba", "install it, or run `rustup component add rust-src`"
        )
        run([micromamba, "create", "-qy", "--no-deps", "-p", prefix, "-c", "conda-forge", package])
    return prefix / inside
