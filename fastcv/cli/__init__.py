"""The `fastcv` command: signals, notices and exit codes. It loads Polars only to do real work."""

import functools
import gc
import os
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fastcv.cli.parser import make_parser
from fastcv.cli.terminal import printable
from fastcv.errors import FastcvError
from fastcv.notices import FastcvWarning, Notice

CHECK_FAILED, BAD_INPUT, SYSTEM_FAILED = 1, 2, 3
_SYSTEM_FAULTS = ("no_space", "unreachable")  # kinds of error that are not the input's fault


class _Terminated(BaseException):
    pass


# As in a shell: 128 and the number of the signal.
_STOPPED_BY = {KeyboardInterrupt: 130, BrokenPipeError: 141, _Terminated: 143}


def _terminate(*_: Any) -> None:
    raise _Terminated


def _say(text: object) -> None:
    print(f"fastcv: {printable(str(text))}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        return _run(args)
    except (KeyboardInterrupt, _Terminated, BrokenPipeError) as stop:
        # Files are tidied by now. Leave without waiting for kernels, or flushing a closed pipe.
        os._exit(_STOPPED_BY[type(stop)])
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(args: Namespace) -> int:
    """Do the command, then say what was adjusted and what failed. Return the exit code."""
    with warnings.catch_warnings(record=True) as caught:
        strict = getattr(args, "strict", False)
        warnings.simplefilter("error" if strict else "always", FastcvWarning)
        code, problem = _outcome(args)
    notices = [notice for warning in caught for notice in _notices_of(warning.message)]
    if notices:
        _say(f"note: {_with_flags(FastcvWarning(dict.fromkeys(notices)), args)}")
    if problem:
        _say(problem)
    return code


@functools.cache
def _runner() -> Callable[[Namespace], str | None]:
    """What the imports make is never garbage, and looking through it takes a fifth of a run."""
    gc.disable()
    try:
        from fastcv.cli.commands import run
    finally:
        gc.freeze()
        gc.enable()
    return run


def _outcome(args: Namespace) -> tuple[int, str | None]:
    """The exit code, and why it is not 0."""
    run = _runner()
    try:
        failure = run(args)
    except FastcvWarning as warning:
        return CHECK_FAILED, f"failed by --strict: {_with_flags(warning, args)}"
    except FastcvError as error:
        code = SYSTEM_FAILED if error.kind in _SYSTEM_FAULTS else BAD_INPUT
        return code, f"error: {_with_flags(error, args)}"
    except BrokenPipeError:
        raise
    except (OSError, MemoryError) as error:
        return SYSTEM_FAILED, f"error: {str(error) or 'out of memory'}"
    return (CHECK_FAILED, failure) if failure else (0, None)


def _notices_of(warning: Warning | str) -> Iterable[Notice]:
    """A library's warning joins ours, so that a log gets one line."""
    if isinstance(warning, FastcvWarning):
        return warning.notices
    return [Notice("library", str(warning).removesuffix("."))]


def _with_flags(problem: FastcvError | FastcvWarning, args: Namespace) -> str:
    """A message names Python's arguments. Add this command's flags for them."""
    if isinstance(problem, FastcvWarning):
        names = [name for notice in problem.notices for name in notice.options]
    else:
        names = list(problem.options)
    flags = [f"--{name.replace('_', '-')}" for name in dict.fromkeys(names) if name in args]
    return f"{problem} (Here: {', '.join(flags)}.)" if flags else str(problem)
