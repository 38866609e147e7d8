"""Writes the CUDA that Warp generates for one of its bundled examples. Needs no GPU.

Usage: generate.py PACKAGES_FOLDER EXAMPLE OUTPUT
"""

import importlib
import sys
from pathlib import Path
from unittest.mock import MagicMock


def main(packages: str, example: str, output: str) -> None:
    sys.path.insert(0, packages)
    # Some examples load their data with OpenUSD or Pillow, which no kernel needs.
    sys.modules.update(pxr=MagicMock(), PIL=MagicMock())
    warp = importlib.import_module("warp")
    context = importlib.import_module("warp._src.context")
    warp.config.kernel_cache_dir = str(Path(output).parent)

    (script,) = Path(packages).glob(f"warp/examples/*/example_{example}.py")
    name = f"warp.examples.{script.parent.name}.{script.stem}"
    importlib.import_module(name)
    module = warp.get_module(name)
    options = module.resolve_options(warp.config) | {"output_arch": 90}
    # Only the examples on optimisation run their kernels' adjoints.
    options["enable_backward"] &= script.parent.name == "optim"
    source = context.ModuleBuilder(module, options, target="cuda").codegen("cuda")
    # The source is written for NVRTC, which has no C library; clang and nvcc bring one.
    Path(output).write_text(source.replace("#define WP_NO_CRT\n", ""))


if __name__ == "__main__":
    main(*sys.argv[1:])
