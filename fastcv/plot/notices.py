"""One warning for a call that runs several verbs."""

import contextlib
import threading
import warnings
from collections.abc import Iterator
from typing import Any, cast

from fastcv.notices import FastcvWarning, Notices

_FILTERS = threading.RLock()  # the warning filters belong to the whole process


@contextlib.contextmanager
def gathered() -> Iterator[Notices]:
    """Hold back what this thread's verbs warn of, each notice once. All else is shown as usual."""
    notices, thread = Notices(), threading.get_ident()
    with _FILTERS, warnings.catch_warnings():
        show = warnings.showwarning

        def keep(message: Warning | str, category: type[Warning], *place: Any) -> None:
            if category is not FastcvWarning or threading.get_ident() != thread:
                return show(message, category, *place)
            for notice in cast(FastcvWarning, message).notices:
                notices.remark(notice.kind, str(notice))

        warnings.simplefilter("always", FastcvWarning)
        warnings.showwarning = keep  # type: ignore[assignment]
        yield notices
