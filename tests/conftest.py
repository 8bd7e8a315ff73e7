"""Which tests carry which marker. pyproject.toml says what the markers mean."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent

# A file or a folder under tests/, and the markers of all the tests in it.
MARKERS = {
    "api/test_compare.py": ["laws"],
    "api/test_groups.py": ["laws"],
    "api/test_profile.py": ["laws"],
    "api/test_sums.py": ["laws"],
    "api/test_laws.py": ["laws"],
    "api/test_verbs.py": ["quick"],
    "calendar": ["quick"],
    "columns": ["quick", "laws"],
    "engine": ["quick", "laws"],
    "jit/test_structs.py": ["quick"],
    "jit/test_vectors.py": ["quick", "laws"],
    "metrics": ["laws"],
    "metrics/test_ties.py": ["quick"],
    "models/test_every_model.py": ["laws"],
    "panel/test_arranging.py": ["quick", "laws"],
    "panel/test_disk.py": ["laws"],
    "panel/test_panel.py": ["quick", "laws"],
    "panel/test_resampling.py": ["laws"],
    "panel/test_rounds.py": ["laws"],
    "panel/test_season.py": ["laws"],
    "test_layers.py": ["quick"],
}


def pytest_configure():
    if moved := [path for path in MARKERS if not (TESTS / path).exists()]:
        raise pytest.UsageError(f"tests/conftest.py marks paths that do not exist: {moved}")


@pytest.hookimpl(tryfirst=True)  # before -m picks among the tests
def pytest_collection_modifyitems(items):
    for path, markers in MARKERS.items():
        for item in items:
            if item.path.is_relative_to(TESTS / path):
                for marker in markers:
                    item.add_marker(marker)
