"""Calls with attributes, weights and sums, which must give the same on every backend.

The data is a demo panel with the attributes of `PRODUCTS`, and "shelf".
"""

import polars as pl

import fastcv as fc

PRODUCTS = pl.DataFrame(
    {
        "unique_id": [f"sku_{number:02}" for number in range(1, 21)],
        "category": ["tea", "rye", None, "tea"] * 5,
        "revenue": range(20),
    }
)
GROUPED = {
    "weighed": lambda data, log, **options: fc.compare(
        data, log, by=["category", "shelf"], weigh_by="revenue", since="2022-03-01", **options
    ),
    "by time": lambda data, log, **options: fc.score(data, log, by=["category", "time"], **options),
    "summed": lambda data, log, **options: fc.compare(data, log, sum_by="category", **options),
    "sums weighed": lambda data, log, **options: fc.evaluate(
        data, sum_by="shelf", by=[], weigh_by="revenue", **options
    ),
    "profile": lambda data, log, **options: fc.profile(data, **options),
}
