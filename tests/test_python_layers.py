"""The package's imports point one way. Those inside functions and for type checkers count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "python" / "lepski"

# Each may import only itself and those before it.
LAYERS = [
    *("_core", "_extras", "_signatures", "_warnings", "rates"),
    *("_inputs", "_noises", "_results", "_plots", "_noise_check", "_density", "_fit", "_papers"),
    *("_regress", "_pickles", "__init__", "sklearn"),
]
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            for alias in node.names:
                member = f"{node.module}.{alias.name}"
                yield member if member in {*MODULES, "lepski._core"} else node.module


GRAPH = {name: set(imports_of(path)) & MODULES.keys() for name, path in MODULES.items()}


def layer(module):
    return LAYERS.index([*module.split("."), "__init__"][1])


def test_there_is_no_import_cycle():
    assert set(TopologicalSorter(GRAPH).static_order()) == MODULES.keys()


def test_no_import_points_to_a_later_layer():
    imports = [(module, used) for module in GRAPH for used in GRAPH[module]]
    assert ("lepski._density", "lepski._plots") in imports
    assert [(module, used) for module, used in imports if layer(used) > layer(module)] == []
