"""Imports point down the layers that docs/development.md lists."""

import ast
import re

import pytest
from programmes import REPOSITORY

PACKAGE = REPOSITORY / "rasch_engine"
PAGE = (REPOSITORY / "docs" / "development.md").read_text("utf-8")
LAYERS = re.findall(r"^\| `(\w+)/` \|", PAGE, re.M)
NUMERICAL = LAYERS[LAYERS.index("linking") :]
# zlib and pathlib give the kernel's checksum to Numba's cache.
ALLOWED = {
    "models/arrays.py": {"pathlib", "zlib"},
    "models/cores.py": {"concurrent", "threading"},
}
FOR_ARRAYS = {
    *("collections", "contextlib", "dataclasses", "enum", "functools", "itertools", "math"),
    *("operator", "typing", "llvmlite", "numba", "numpy", "scipy", "rasch_engine"),
}


def imports(layer):
    """Each file of a layer with each dotted name that it imports, inside functions too."""
    for path in sorted((PACKAGE / layer).rglob("*.py")):
        file = path.relative_to(PACKAGE).as_posix()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ((file, f"{node.module}.{alias.name}") for alias in node.names)


def test_the_page_lists_every_package():
    assert sorted(LAYERS) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    below = [*LAYERS[LAYERS.index(layer) :], "errors", "__version__"]
    ours = [(file, name) for file, name in imports(layer) if name.startswith("rasch_engine")]
    assert ours
    assert [(file, name) for file, name in ours if f"{name}.".split(".")[1] not in below] == []


@pytest.mark.parametrize("layer", NUMERICAL)
def test_the_numerical_layers_know_nothing_of_tables_or_files(layer):
    foreign = [
        (file, name)
        for file, name in imports(layer)
        if name.partition(".")[0] not in FOR_ARRAYS | ALLOWED.get(file, set())
    ]
    assert foreign == []
