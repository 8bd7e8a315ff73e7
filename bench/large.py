"""Time and peak memory under a budget, and Spark's cost beside a bare shuffle.

python bench/large.py            100M rows of date-partitioned Parquet, and a tenth of them
python bench/large.py --billion  a billion rows instead; needs about 25 GB in TMPDIR
python bench/large.py --spark    Spark on local[2], with a fifth of the rows
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

import fastcv as fc


def values(series, day):
    """Few distinct values, so that the files are small. Any can be made again for the checks."""
    return ((series * 2654435761 + day * day * 40503) >> 7) % 16 + series % 5


def write_panel(folder, series, days):
    numbers = np.arange(series)
    ids = pl.select(unique_id="s" + pl.int_range(series).cast(pl.String).str.zfill(8))
    for day in range(days):
        (partition := folder / f"ds={date(2022, 1, 1) + timedelta(day)}").mkdir(parents=True)
        frame = ids.with_columns(y=values(numbers, day).astype(float))
        frame.write_parquet(partition / "part.parquet")


def check(scores, series, days):
    """Naive's MAE of some series, against NumPy."""
    assert scores.select(pl.len()).collect().item() == 4 * series
    for number in (0, series // 3, series - 1):
        row = scores.slice(4 * number + 1, 1).collect().row(0, named=True)
        mae = np.abs(np.diff(values(number, np.arange(days)))[2:]).mean()
        assert (row["unique_id"], row["model"]) == (f"s{number:08d}", "naive")
        assert abs(row["mae"] - mae) < 1e-9


def measured(folder, output, memory):
    fc.evaluate(fc.demo_panel(900, 20).sort("ds"), memory="1MB")  # loads the kernels
    start = time.perf_counter()
    fc.evaluate(folder, output=output, memory=memory)
    seconds = time.perf_counter() - start
    # Unlike getrusage, this peak is not inherited from the parent.
    return seconds, 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def run(label, folder, series, days, memory):
    """In a new process, which has a peak of its own."""
    output = folder.parent / f"{folder.name}-{memory}.parquet"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        seconds, peak = pool.submit(measured, folder, output, memory).result()
    check(pl.scan_parquet(output), series, days)
    rows = series * days
    print(
        f"{label:10} {rows:>13,} rows {seconds:7.1f} s {seconds / rows * 1e9:6.1f} ns/row "
        f"{peak / 1e9:6.2f} GB peak"
    )
    return seconds, output


def streaming(root, series, days, memory):
    write_panel(root / "full", series, days)
    write_panel(root / "tenth", series // 10, days)
    whole, expected = run("in memory", root / "full", series, days, "1TB")
    full, found = run(memory, root / "full", series, days, memory)
    tenth, _ = run(memory, root / "tenth", series // 10, days, memory)
    assert_frame_equal(pl.read_parquet(found), pl.read_parquet(expected), check_exact=True)
    print(f"under the budget / in memory: {full / whole:.2f} (target: 3 at most)")
    print(f"ten times the rows / a tenth: {full / tenth:.2f} (target: 12 at most)")


def on_spark(root, series, days):
    from pyspark.sql import SparkSession

    def nothing(batches):
        for batch in batches:
            yield batch.slice(0, 0)

    def best(make):
        times = []
        for _ in range(3):
            start = time.perf_counter()
            make().write.format("noop").mode("overwrite").save()
            times.append(time.perf_counter() - start)
        return min(times)

    write_panel(root / "panel", series, days)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:
        rows = spark.read.parquet(str(root / "panel"))
        bare = best(lambda: rows.repartition("unique_id").mapInArrow(nothing, rows.schema))
        ours = best(lambda: fc.evaluate(rows))
        scores = pl.from_arrow(fc.evaluate(rows).toArrow())
    check(scores.sort("unique_id", maintain_order=True).lazy(), series, days)
    print(f"Spark, {series * days:,} rows: {ours:.1f} s; bare shuffle {bare:.1f} s")
    print(f"evaluate / bare shuffle: {ours / bare:.2f} (target: 1.5 at most)")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--series", type=int, default=500_000)
    parser.add_argument("--days", type=int, default=200)
    parser.add_argument("--memory", default="1GB")
    parser.add_argument("--billion", action="store_true")
    parser.add_argument("--spark", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        if options.spark:
            on_spark(root, options.series // 5, options.days)
        elif options.billion:
            write_panel(root / "billion", 500_000, 2000)
            run(options.memory, root / "billion", 500_000, 2000, options.memory)
        else:
            streaming(root, options.series, options.days, options.memory)


if __name__ == "__main__":
    main()
