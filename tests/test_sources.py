"""The layers of the C++ core, which neither the compiler nor the linter knows of."""

import re
from pathlib import Path

import pytest

CORE = Path(__file__).parents[1] / "cpp"

# Lowest first: each folder, with the public headers that belong to it.
LAYERS = {
    "base": "bounds execution field lattice matrix transform",
    "kernel": "kernel options",
    "noise": "error_bars noise",
    "sample": "dependence rows sample weighted_points",
    "summary": "summary",
    "noise_estimation": "row_noise",
    "grid": "",
    "select": "direct_sum selection",
    "field": "estimate",
    "law": "",
    "mixture": "",
    "column": "",
    "estimators/rules": "",
    "estimators/automatic": "",
    "estimators/direct": "",
    "estimators/printed": "",
    "estimators/series": "series_options",
    "estimators/regression": "regression",
    "estimators": "",
    "inference": "curve intervals",
    "api": "bootstrap density fit lepski posterior regress series",
}
FILES = sorted([*CORE.glob("src/**/*pp"), *CORE.glob("include/**/*pp")])


def name_of(path):
    """As an include directive spells it."""
    return "/".join(path.relative_to(CORE).parts[1:])


def layer_of(name):
    if name.startswith("lepski/"):
        return next(layer for layer, own in LAYERS.items() if Path(name).stem in own.split())
    layer = next(layer for layer in LAYERS if name.startswith(layer + "/"))
    assert layer != "estimators" or name.count("/") == 1, f"{name} is in no layer"
    return layer


def upward_includes(name, text):
    height = list(LAYERS).index
    return [
        included
        for included in re.findall(r'^#include "(.+)"', text, re.MULTILINE)
        if height(layer_of(included)) > height(layer_of(name))
    ]


def test_an_upward_include_is_seen():
    text = '#include "base/fft.hpp"\n#include "lepski/density.hpp"\n#include "api/state.hpp"\n'
    assert upward_includes("field/box.cpp", text) == ["lepski/density.hpp", "api/state.hpp"]


def test_includes_point_down():
    assert len(FILES) > 100
    found = {name_of(path): upward_includes(name_of(path), path.read_text()) for path in FILES}
    assert {name: wrong for name, wrong in found.items() if wrong} == {}


def test_public_headers_include_nothing_private():
    for path in CORE.glob("include/**/*pp"):
        for included in re.findall(r"^#include (\S+)", path.read_text(), re.MULTILINE):
            assert re.fullmatch(r'"lepski/\w+\.hpp"|<\w+>', included), path.name


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer != "api"])
def test_each_layer_declares_in_its_own_namespace(layer):
    """So two layers can use one name, and the linker cannot confuse them."""
    headers = [p for p in CORE.glob("src/**/*.hpp") if layer_of(name_of(p)) == layer]
    assert headers
    for path in headers:
        assert f"namespace lepski::inline {Path(layer).name}" in path.read_text(), path.name


def test_compiler_specifics_stay_in_one_header():
    specific = re.compile(
        r"__attribute__|__builtin_|\[\[gnu::|__GNUC__|__clang__|_MSC_VER|_WIN32|<sys/"
        r"|<(pthread|unistd|windows|\w+intrin)\.h>|#pragma (clang|GCC (?!unroll))"
        r"|template <.*>\nLEPSKI_CLONES"  # clang refuses this; `cloned` serves templates.
    )
    sources = [*FILES, *CORE.glob("bindings/*pp")]
    found = [path.name for path in sources if specific.search(path.read_text(encoding="utf-8"))]
    assert found == ["platform.hpp"]
