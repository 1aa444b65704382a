"""How results show themselves in a notebook."""

from collections.abc import Iterable
from html import escape


def table(title: str, rows: Iterable[tuple[str, str]], warnings: Iterable[str] = ()) -> str:
    """A two-column table, followed by any warnings. Every argument is plain text."""
    left = 'style="text-align:left"'
    body = [
        f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>"
        for label, text in rows
    ]
    # A translucent amber reads well on light and dark themes alike.
    amber = 'style="text-align:left;background:rgba(255,170,0,0.25)"'
    body += [f'<tr><td colspan="2" {amber}>{escape(text)}</td></tr>' for text in warnings]
    # The classes stop MathJax 2 and 3 from typesetting a column name that has dollar signs.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f'<thead><tr><th colspan="2" {left}>{escape(title)}</th></tr></thead>'
        f"<tbody>{''.join(body)}</tbody></table>"
    )
