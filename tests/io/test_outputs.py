"""Output files appear whole or not at all."""

import errno
import io
import os
import subprocess
import sys
import threading
import warnings

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.io import outputs

SALES = fc.demo_panel(30, 20)
ROWS = pl.DataFrame({"a": [1, 2], "b": ["x", None]})
READERS = {
    "parquet": pl.read_parquet,
    "csv": pl.read_csv,
    "jsonl": pl.read_ndjson,
    "ndjson": pl.read_ndjson,
    "arrow": pl.read_ipc,
    "ipc": pl.read_ipc,
    "FEATHER": pl.read_ipc,
}
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices and signals")


@pytest.fixture(params=["parquet", "csv", "arrow"])
def old(request, tmp_path):
    """A file that the test must leave as it is, with nothing beside it."""
    path = tmp_path / f"old.{request.param}"
    path.write_bytes(b"old")
    yield path
    assert (os.listdir(tmp_path), path.read_bytes()) == ([path.name], b"old")


def python(code, *arguments, **options):
    start = "import os, sys, polars as pl; from fastcv.io import outputs\n"
    command = [sys.executable, "-c", start + code, *map(str, arguments)]
    return subprocess.run(command, timeout=120, check=False, **options)


@pytest.mark.parametrize("ending", READERS)
def test_formats(tmp_path, ending):
    path, expected = tmp_path / f"scores.{ending}", fc.evaluate(SALES)
    assert_frame_equal(fc.evaluate(SALES, output=path, memory="100kB"), expected.clear())
    assert_frame_equal(READERS[ending](path), expected, check_exact=True)


@pytest.mark.parametrize("ending", ["parquet", "csv", "arrow"])
def test_a_result_without_rows_keeps_its_columns(tmp_path, ending):
    outputs.write([ROWS.clear()], path := tmp_path / f"empty.{ending}")
    assert READERS[ending](path).columns == ["a", "b"]


def test_an_open_file_gets_csv():
    outputs.write([ROWS.clear(), ROWS, ROWS], file := io.BytesIO())
    assert file.getvalue() == b"a,b\n1,x\n2,\n1,x\n2,\n"
    outputs.write([ROWS.select(pl.duration(days="a").alias("t"))], file := io.BytesIO())
    assert file.getvalue() == b"t\nP1D\nP2D\n"


def test_refusals_come_before_any_work(tmp_path):
    for target, reason in [
        (tmp_path / "scores.xyz", "End it in .parquet"),
        (tmp_path / "absent" / "scores.csv", "no folder"),
        (tmp_path, "is a folder"),
        (io.StringIO(), "wb"),
    ]:
        with pytest.raises(fc.FastcvError, match=reason):
            fc.evaluate("absent.csv", output=target)


@linux
def test_a_read_only_file_is_refused(old):
    if os.geteuid() == 0:
        pytest.skip("root may write anywhere")
    old.chmod(0o444)
    with pytest.raises(fc.FastcvError, match="read-only"):
        outputs.check_target(old)


def test_an_input_is_not_written_over(tmp_path):
    SALES.write_parquet(path := tmp_path / "sales.parquet")
    for data in (path, tmp_path, fc.Panel(path)):
        with pytest.raises(fc.FastcvError, match="also an input"):
            fc.evaluate(data, output=path)
    with pytest.raises(fc.FastcvError, match="also an input"):
        fc.score(SALES, path, output=path)


@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt])
@pytest.mark.parametrize("nameless", [True, False])
def test_an_error_midway(old, error, nameless, monkeypatch):
    def frames():
        yield from [ROWS] * 5
        raise error

    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    with pytest.raises(error):
        outputs.write(frames(), old)


def test_a_warning_that_is_an_error(old):
    with warnings.catch_warnings(), pytest.raises(fc.FastcvWarning, match="missing period"):
        warnings.simplefilter("error")
        fc.evaluate(SALES.filter(pl.int_range(pl.len()) != 5), output=old)


@linux
def test_a_kill(old):
    code = """
def frames():
    yield from [pl.DataFrame({"a": range(200_000)})] * 4
    os.kill(os.getpid(), 9)
outputs.write(frames(), sys.argv[1])"""
    assert python(code, old).returncode == -9


@linux
def test_a_disk_that_fills(old):
    code = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
try:
    outputs.write([pl.select(pl.int_range(200_000).hash())] * 20, sys.argv[1])
except OSError as error:
    sys.exit(error.errno)"""
    assert python(code, old).returncode == errno.EFBIG


def test_one_polars_thread_is_enough(tmp_path):
    code = "outputs.write((pl.select(a=pl.int_range(n)).sort('a') for n in range(99)), sys.argv[1])"
    python(code, tmp_path / "a.parquet", env=os.environ | {"POLARS_MAX_THREADS": "1"})
    assert pl.read_parquet(tmp_path / "a.parquet").height == sum(range(99))


@linux
def test_permissions_and_links_are_kept(tmp_path):
    (real := tmp_path / "real.html").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link.html").symlink_to(real)
    with outputs.replacing(link) as file:
        file.write(b"new")
        assert real.read_text() == "old"
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )


@linux
def test_a_named_pipe_stays_one(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=outputs.write, args=([ROWS], pipe), daemon=True)
    writer.start()
    assert (pipe.read_bytes(), pipe.is_fifo()) == (b"a,b\n1,x\n2,\n", True)


@linux
def test_standard_output_that_goes_to_a_file(tmp_path):
    (log := tmp_path / "log").write_text("before\n")
    with log.open("ab") as file:
        python("outputs.write([pl.DataFrame({'a': [1]})], '/dev/stdout')", stdout=file)
    assert log.read_text() == "before\na\n1\n"


@linux
def test_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb", buffering=0) as file, pytest.raises(BrokenPipeError):
        fc.evaluate(SALES, output=file)


@linux
def test_a_temporary_file_that_cannot_grow_is_the_systems_fault(tmp_path):
    pl.DataFrame({"ds": range(20_000), "y": 1.0}).write_parquet(tmp_path / "a.parquet")
    code = """
import resource
from fastcv.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
sys.exit(main(["describe", sys.argv[1], "--memory", "1MB"]))"""
    assert python(code, tmp_path / "a.parquet").returncode == 3
