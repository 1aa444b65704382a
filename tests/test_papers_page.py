"""Every function and test that docs/papers.md names exists."""

import re
from functools import reduce
from pathlib import Path

import pytest

import lepski

ROOT = Path(__file__).parents[1]


def named_in_column(column):
    page = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")
    tables = page[page.index("## Lepski (2016)") : page.index("## Where we depart")]
    rows = [line.split(" | ") for line in tables.splitlines() if "::" in line]
    return sorted({name for row in rows for name in re.findall("`(.+?)`", row[column])})


def test_the_tables_are_found():
    assert min(len(named_in_column(1)), len(named_in_column(2))) > 20


@pytest.mark.parametrize("name", named_in_column(1))
def test_function_exists(name):
    if name.startswith("lepski."):
        assert callable(reduce(getattr, name.split(".")[1:], lepski))
    else:
        headers = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("cpp/**/*.hpp"))
        assert re.search(rf"(class|struct) {name}\b| {name}\(", headers)


@pytest.mark.parametrize("name", named_in_column(2))
def test_test_exists(name):
    file, test = name.split("::")
    python = file.endswith(".py")
    source = (ROOT / ("tests" if python else "cpp/tests") / file).read_text(encoding="utf-8")
    assert (f"def {test}(" if python else f'TEST_CASE("{test}")') in source
