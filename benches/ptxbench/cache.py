"""Results that are kept for as long as everything they were made from stays the same."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("PTXSAT_BENCH_CACHE") or REPOSITORY / "target" / "bench").absolute()
FORMAT_VERSION = 1


def digest(parts: Iterable[str | Path]) -> str:
    """Hashes strings as they are, and paths by their content."""
    whole = hashlib.sha256()
    for part in parts:
        data = part.read_bytes() if isinstance(part, Path) else part.encode()
        whole.update(hashlib.sha256(data).digest())
    return whole.hexdigest()


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    partial.write_text(text)
    partial.replace(path)


def remember(
    kind: str, inputs: Iterable[str | Path], make: Callable[[], dict[str, Any]]
) -> dict[str, Any]:
    """Returns what `make` gave for the same inputs before, or calls it."""
    entry = CACHE / "store" / f"{kind}-{digest([str(FORMAT_VERSION), *inputs])}.json"
    if entry.exists():
        kept: dict[str, Any] = json.loads(entry.read_text())
        return kept
    made = make()
    write_atomically(entry, json.dumps(made))
    return made
