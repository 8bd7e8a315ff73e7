"""The progress bar."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

_REDRAW = 0.5  # seconds


@contextlib.contextmanager
def progress_bar(total: int | None, unit: str, *, counts: bool) -> Iterator[Any]:
    """A tqdm bar that appears after a second, and whose clock runs even while nothing advances."""
    from tqdm import tqdm

    bar = tqdm(
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        bar_format=None if counts else f"{unit} [{{elapsed}}]",
        delay=1,
        miniters=0,
        leave=False,
    )
    ended = threading.Event()

    def redraw() -> None:
        while not ended.wait(_REDRAW):
            bar.update(0)

    clock = threading.Thread(target=redraw, name="fastcv-progress", daemon=True)
    clock.start()
    try:
        yield bar
    finally:
        ended.set()
        clock.join()
        bar.close()
