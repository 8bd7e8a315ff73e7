"""The `fastcv` command: signals, notices and exit codes. It loads Polars only to do real work."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from fastcv.cli.display import printable
from fastcv.cli.parser import make_parser
from fastcv.errors import FastcvError
from fastcv.notices import FastcvWarning

CHECK_FAILED, BAD_INPUT, SYSTEM_FAILED = 1, 2, 3
_OPTIONS = ("id", "time", "value", "freq", "gaps", "duplicates", "date_format", "decimal",
            "encoding", "sheet", "cutoff", "h", "memory", "output")  # fmt: skip


class _Terminated(BaseException):
    pass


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
        number = {KeyboardInterrupt: 2, BrokenPipeError: 13}.get(type(stop), signal.SIGTERM)
        os._exit(128 + number)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(args: Any) -> int:
    from fastcv.cli import commands

    code, problem = 0, None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter(
            "error" if getattr(args, "strict", False) else "always", FastcvWarning
        )
        try:
            if failure := commands.run(args):
                code, problem = CHECK_FAILED, failure
        except FastcvWarning as notice:
            code, problem = CHECK_FAILED, f"failed by --strict: {notice}"
        except FastcvError as error:
            code, problem = BAD_INPUT, f"error: {as_options(str(error))}"
        except BrokenPipeError:
            raise
        except (OSError, MemoryError) as error:
            code, problem = SYSTEM_FAILED, f"error: {str(error) or 'out of memory'}"
    notices = [part for w in caught for part in str(w.message).removesuffix(".").split("; ")]
    if notices:
        _say(f"note: {as_options('; '.join(dict.fromkeys(notices)))}.")
    if problem:
        _say(problem)
    return code


def as_options(message: str) -> str:
    """A message about Python arguments, with the command's options after it."""
    named = [f"--{name.replace('_', '-')}" for name in _OPTIONS if f" {name}=" in f" {message}"]
    return f"{message} (Here: {', '.join(named)}.)" if named and message.endswith(".") else message
