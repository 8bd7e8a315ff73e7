"""From a source to arranged series: in memory if they fit the budget, and otherwise on disk."""

from typing import Any

from fastcv.errors import FastcvError
from fastcv.io.batches import Batches, may_stream, read_within, whole_rows
from fastcv.io.frames import Table, read_table
from fastcv.panel.arranging import inspected
from fastcv.panel.block import Block
from fastcv.panel.disk.blocks import StoredBlocks, store_batches, store_blocks
from fastcv.panel.from_array import array_block, array_rows, is_array
from fastcv.panel.from_wide import wide_rows
from fastcv.panel.inflation import SLOTS_A_ROW, edges_by_slots
from fastcv.panel.local_times import in_stated_zone
from fastcv.panel.options import USUAL_ID, Policy, Reading
from fastcv.panel.rows import ROW_CELLS, Rows, long_rows
from fastcv.panel.settling import arrange
from fastcv.panel.timeline import Timeline, settle_time
from fastcv.runtime import Runtime


def load(source: Any, reading: Reading, runtime: Runtime) -> Block | StoredBlocks:
    if is_array(source):
        return _load_array(source, reading, runtime)
    if may_stream(source, runtime) and not reading.wide:
        return _load_in_budget(source, reading, runtime)
    table = read_table(source, reading.columns, reading.format, notices=runtime.notices)
    return _in_memory(table_rows(table, reading, runtime), reading.policy, runtime)


def table_rows(table: Table, reading: Reading, runtime: Runtime) -> Rows:
    return (wide_rows if reading.wide else long_rows)(table, reading, runtime)


def _in_memory(rows: Rows, policy: Policy, runtime: Runtime) -> Block:
    rows = in_stated_zone(rows, policy)
    calendar, policy = settle_time(rows, Timeline.of(rows, runtime), policy, runtime)
    return arrange(rows, calendar, policy, runtime)


def _load_array(source: Any, reading: Reading, runtime: Runtime) -> Block:
    id = reading.ids[0] if reading.ids else USUAL_ID
    reading.check_names()
    if reading.time_parts or reading.value_columns:
        raise FastcvError("An array has no columns to list. Give time= and value= one name each.")
    block, policy = array_block(source, id, reading.time, reading.value), reading.policy
    if not (policy.gaps == "ignore" or policy.states_calendar or policy.timezone):
        return inspected(block, runtime)
    return _in_memory(array_rows(block), reading.policy, runtime)


def _load_in_budget(source: Any, reading: Reading, runtime: Runtime) -> Block | StoredBlocks:
    with runtime.stage(None, "reading", counts=False):
        found: Table | Batches | Rows = read_within(
            source, reading.columns, reading.format, runtime
        )
        if isinstance(found, Table):
            found = long_rows(found, reading, runtime)  # which lets go of the ids
    if isinstance(found, Batches):
        return store_batches(found, reading, runtime)
    return _arrange_in_budget(found, reading.policy, runtime)


def _arrange_in_budget(rows: Rows, policy: Policy, runtime: Runtime) -> Block | StoredBlocks:
    """The rows fit in memory, but with their gaps filled they may not."""
    rows, limit = in_stated_zone(rows, policy), SLOTS_A_ROW * whole_rows(ROW_CELLS, runtime)
    calendar, policy = settle_time(rows, Timeline.of(rows, runtime), policy, runtime)
    if edges_by_slots(rows, calendar, policy, limit, runtime) == [0, rows.grouping.count]:
        return arrange(rows, calendar, policy, runtime)
    return store_blocks(lambda: [rows], rows.grouping.keys, calendar, policy, runtime)
