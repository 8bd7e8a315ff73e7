"""One warning for a call that runs several verbs."""

import contextlib
import threading
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fastcv.notices import FastcvWarning, Notice, Notices

_FILTERS = threading.RLock()  # the warning filters belong to the whole process


@contextlib.contextmanager
def gathered() -> Iterator[Notices]:
    """Hold back what this thread's verbs warn of. All else is shown as usual.

    The notices are filled in on leaving.
    """
    notices, thread = Notices(), threading.get_ident()
    heard: list[Notice] = []
    with _FILTERS, warnings.catch_warnings():
        show = warnings.showwarning

        def keep(warning: Warning | str, *details: Any) -> None:
            if isinstance(warning, FastcvWarning) and threading.get_ident() == thread:
                heard.extend(warning.notices)
            else:
                show(warning, *details)

        warnings.simplefilter("always", FastcvWarning)
        warnings.showwarning = keep  # type: ignore[assignment]
        yield notices
    notices.absorb(_each_once(heard))


def _each_once(notices: list[Notice]) -> list[Notice]:
    """Verbs on the same data count the same rows, so the largest count stands, and not the sum."""
    ascending = sorted(notices, key=lambda notice: notice.count or 0)
    return list({replace(notice, count=None): notice for notice in ascending}.values())
