"""The shape of the package: imports go one way, and a name means one thing."""

import ast
from collections import Counter
from pathlib import Path

import fastcv

LAYERS = [
    "__version__", "errors", "notices", "jit", "schemes", "calendar", "runtime", "columns", "io",
    "demo", "panel", "forecasts", "models", "metrics", "engine", "backends", "api", "plot",
    "reporting", "cli", "__main__",
]  # fmt: skip
ROOT = Path(fastcv.__file__).parent


def imports():
    """Pairs of a layer and a module that it imports."""
    for path in set(ROOT.rglob("*.py")) - {ROOT / "__init__.py"}:
        layer = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                stem = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((layer, (stem + alias.name).split(".")) for alias in node.names)


def test_imports_go_one_way():
    ours = {(layer, name[1]) for layer, name in imports() if name[0] == "fastcv" and layer != "cli"}
    assert len(ours) > 30
    assert {pair for pair in ours if LAYERS.index(pair[1]) > LAYERS.index(pair[0])} == set()


def test_only_jit_knows_numba():
    assert {layer for layer, name in imports() if name[0] in ("numba", "llvmlite")} == {"jit"}


def test_models_and_metrics_know_no_polars():
    assert not {"jit", "models", "metrics"} & {at for at, name in imports() if name[0] == "polars"}


def test_no_two_classes_share_a_name():
    nodes = (node for path in ROOT.rglob("*.py") for node in ast.walk(ast.parse(path.read_text())))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 100 and [name for name, count in names.items() if count > 1] == []
