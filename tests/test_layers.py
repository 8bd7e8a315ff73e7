"""Imports go one way: a layer uses only those before it."""

import ast
from pathlib import Path

import fastcv

LAYERS = [
    "__version__", "errors", "kernels", "metrics", "schemes", "models", "calendar", "forking",
    "runtime", "columns", "sources", "outputs", "demo", "panel", "engine", "cluster", "verbs",
    "plot", "reporting", "cli", "__main__",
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


def test_only_kernels_know_numba_and_they_know_no_polars():
    assert {layer for layer, name in imports() if name[0] in ("numba", "llvmlite")} == {"kernels"}
    assert "kernels" not in {layer for layer, name in imports() if name[0] == "polars"}
