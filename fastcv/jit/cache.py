"""Compiled kernels on disk.

numba's own cache is not used: it misses edits in other files, runs a damaged file, and ignores a
folder that is read-only.
"""

import contextlib
import hashlib
import os
import uuid
from pathlib import Path

_CHECKSUM = hashlib.sha256().digest_size


def folders() -> list[Path]:
    """Where kernels are looked for, in order. Never a shared temporary folder: they are code."""
    if chosen := os.environ.get("FASTCV_CACHE_DIR"):
        return [Path(chosen)]
    user = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    beside = Path(__file__).parent / "__pycache__"  # in a zip, it can be neither read nor written
    return [beside, user / "fastcv"] if user.is_absolute() else [beside]


def _paths(name: str) -> list[Path]:
    return [folder / f"{name}.kernel" for folder in folders()]


def find(name: str) -> Path | None:
    return next(filter(os.path.exists, _paths(name)), None)


def read(name: str) -> bytes | None:
    """None if there is no such file, or none that is whole."""
    for path in _paths(name):
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            if hashlib.sha256(stored[_CHECKSUM:]).digest() == stored[:_CHECKSUM]:
                return stored[_CHECKSUM:]
    return None


def write(name: str, content: bytes) -> None:
    """Store in the first folder that takes it. With none, the kernel just stays uncached."""
    for path in _paths(name):
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(path)
            return
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()
