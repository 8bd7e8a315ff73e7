"""Structs hold what they are given and nothing else, and kernels' exceptions come back whole."""

import gc

import numpy as np
import pytest

from fastcv.jit import Bound, Floats, Ints, Struct, call, kernel, move_buffers, view


class Leaf(Struct):
    weight: float


class Tree(Struct):
    count: int
    flag: bool
    values: Floats
    places: Ints
    chosen: Leaf
    leaves: list[Leaf]
    total: float


@kernel
def weigh(tree: Tree) -> None:
    for number in range(tree.count):
        tree.values[number] *= tree.leaves[number].weight
        tree.total += tree.values[number]
    tree.flag = not tree.places
    tree.chosen = tree.leaves[tree.count - 1]
    tree.chosen.weight = -1.0


def test_a_kernel_reads_and_writes_every_kind_of_field():
    leaves = [Leaf(weight=2.0), Leaf(weight=3.0)]
    tree = Tree(count=2, values=np.array([1.0, 10.0]), leaves=leaves)
    weigh(tree)
    assert (tree.total, tree.flag, tree.values.tolist()) == (32.0, True, [2.0, 30.0])
    assert [leaf.weight for leaf in leaves] == [2.0, -1.0]
    tree.places = np.zeros(1, np.int64)
    weigh(tree)
    assert tree.flag is False


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"cuont": 1}, "no field 'cuont'"),
        ({"values": np.zeros(2, np.int64)}, "must hold float64"),
        ({"values": np.zeros(4)[::2]}, "contiguous"),
        ({"chosen": Tree()}, "expected a Leaf"),
        ({"leaves": [Tree()]}, "expected a Leaf"),
        ({"count": 1.5}, "integer"),
    ],
)
def test_wrong_fields_are_refused(fields, message):
    with pytest.raises(TypeError, match=message):
        Tree(**fields)
    with pytest.raises(TypeError, match=message):
        setattr(Tree(), *fields, *fields.values())


def test_a_kernel_refuses_another_struct():
    with pytest.raises(TypeError, match="expected a Tree"):
        weigh(Leaf())


@kernel
def shift(tree: Tree) -> None:
    move_buffers(tree, 2)
    tree.values[0], (tree.places - 1)[0] = 1.0, 7
    view(tree.values, np.int64)[-2] = 0x4000_0000_0000_0000


def test_buffers_are_made_and_moved_by_name():
    tree = Tree.with_buffers(3)
    shift(tree)
    assert (tree.values.tolist(), tree.places.tolist()) == ([2.0, 0.0, 1.0], [0, 7, 0])


class Relay(Struct):
    inner: Bound
    leaf: Leaf
    returned: bool


@kernel
def scale(leaf: Leaf, by: Leaf) -> None:
    if by.weight == 0.0:
        raise ZeroDivisionError("no weight")
    leaf.weight /= by.weight


@kernel
def relay(state: Relay) -> None:
    call(state.inner, state.leaf)
    state.returned = True


def test_a_bound_kernel_keeps_its_state():
    state = Relay(inner=scale.bound(Leaf(weight=4.0)), leaf=Leaf(weight=2.0))
    gc.collect()
    relay(state)
    assert state.leaf.weight == 0.5 and state.returned


def test_an_exception_passes_through_kernels_as_itself():
    state = Relay(inner=scale.bound(Leaf()), leaf=Leaf())
    with pytest.raises(ZeroDivisionError, match="no weight"):
        relay(state)
    assert not state.returned
