"""Every Python sample in the README and the manual runs, top to bottom, one namespace a page."""

import pydoc
import re
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import lepski

ROOT = Path(__file__).parents[1]
SAMPLE = re.compile(r"^( *)```python\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if SAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    namespace = {"__name__": "__main__"}
    for sample in SAMPLE.finditer(text):
        # Leading newlines make a traceback's line numbers those of the page.
        source = "\n" * text.count("\n", 0, sample.start(2)) + textwrap.dedent(sample[2])
        exec(compile(source, page, "exec"), namespace)
    plt.close("all")


def test_reference_lists_every_public_name():
    listed = re.findall(r"^::: lepski\.(\w+)", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    assert set(lepski.__all__) <= set(listed)


def test_help_opens_with_names_and_defaults():
    lines = pydoc.render_doc(lepski.fit, renderer=pydoc.plaintext).splitlines()
    assert lines[2].startswith("fit(data, noise=None, *, alpha=1.0, rule='auto', ")
