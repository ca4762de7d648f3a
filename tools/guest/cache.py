# SPDX-License-Identifier: BSD-2-Clause
"""What is downloaded or built once, and kept outside the build folder."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cacheblame-guest"


class GuestError(Exception):
    """Something about the guest itself failed."""


class Unavailable(GuestError):
    """This host cannot have that guest."""


def missing(program: str | Path) -> GuestError:
    return GuestError(f"no {program}; try: sudo tools/install-deps guest guest-tests")


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The folder `name`, which `fill` has filled to the end, now or in any earlier process."""
    folder = CACHE / name
    complete = folder / ".complete"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            complete.touch()
    return folder


def fingerprint(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()[:12]


def output_of(command: Sequence[str | Path], error: type[GuestError] = GuestError) -> str:
    # A make that started us must not pass its variables on to the kernel's.
    environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    environment["LC_ALL"] = "C"
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment
        )
    except FileNotFoundError:
        raise missing(command[0]) from None
    if result.returncode:
        raise error(f"{command[0]} failed: {result.stderr.strip()}")
    return result.stdout
