"""The short summary that a result shows in a notebook."""

from html import escape

import polars as pl

from goeswith._core.cells import cell, shorten

ROWS = 8
_CHARACTERS = 200


def summary(result: object, caption: str, table: pl.DataFrame, *notes: str) -> str:
    """HTML for `_repr_html_`: the result's `repr`, any notes, and the first rows of one table."""
    parts = [f"<p><strong>{_text(repr(result).strip('<>'))}</strong></p>"]
    parts += [f"<p>{_text(note)}</p>" for note in notes]
    if len(table):
        more = f" (the first {ROWS} of {len(table):,})" if len(table) > ROWS else ""
        parts.append(f"<p>{_text(caption)}{more}:</p><table>{_rows(table.head(ROWS))}</table>")
    # These classes keep MathJax 2 and 3 from reading a text with dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _rows(table: pl.DataFrame) -> str:
    rows = [""] * (len(table) + 1)
    for column in table:
        style = f"text-align: {'right' if column.dtype.is_numeric() else 'left'}"
        rows[0] += f'<th style="{style}">{_text(column.name)}</th>'
        for number, value in enumerate(column.to_list(), 1):
            text = shorten(cell(column.name, value), _CHARACTERS)
            rows[number] += f'<td style="{style}">{_text(text)}</td>'
    return "".join(f"<tr>{row}</tr>" for row in rows)


def _text(text: str) -> str:
    return escape(cell("", text))
