"""Checks on the C++ sources that neither the compiler nor the linker makes."""

import re
from collections import Counter
from pathlib import Path

CORE = Path(__file__).parents[1] / "cpp"
DEFINITION = re.compile(
    r"^(?:struct|class|enum class) (\w+)(?: final)?(?: : [^{;]+)? \{"
    r"|^inline constexpr .*? (\w+)(?: =|\{)",
    re.MULTILINE,
)


def test_no_two_headers_define_one_name():
    """The linker would silently give both types one destructor, or both constants one value."""
    headers = [*CORE.glob("src/**/*.hpp"), *CORE.glob("include/**/*.hpp")]
    names = Counter(
        ("tuning" in header.parts[-2], kind or constant)
        for header in headers
        for kind, constant in DEFINITION.findall(header.read_text())
    )
    assert len(names) > 100
    assert [name for (_, name), count in names.items() if count > 1] == []
