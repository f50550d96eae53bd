"""Rows and pictures, as notebooks and terminals show them."""

from __future__ import annotations

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from collections.abc import Sequence

    Cells = Sequence[Sequence[str | None]]

_LONGEST = 200


def _short(text: str) -> str:
    shown = "".join(each if each.isprintable() else repr(each)[1:-1] for each in text[:_LONGEST])
    return shown + "…" if len(text) > _LONGEST else shown


def _is_number(kind: str) -> bool:
    return kind.startswith(("int", "float"))


def html_table(schema: Sequence[tuple[str, str]], rows: Cells, caption: str) -> str:
    """Text stays text: it is neither markup nor, between dollar signs, a formula."""
    from html import escape

    def cell(tag: str, text: str | None, kind: str) -> str:
        side = "right" if _is_number(kind) else "left"
        shown = '<i style="opacity:.5">null</i>' if text is None else escape(_short(text))
        return f'<{tag} style="text-align:{side};white-space:pre">{shown}</{tag}>'

    def line(tag: str, texts: Sequence[str | None], style: str = "") -> str:
        cells = (cell(tag, text, kind) for text, (_, kind) in zip(texts, schema, strict=True))
        return f"<tr{style}>{''.join(cells)}</tr>"

    names, kinds = zip(*schema, strict=True)
    head = line("th", names) + line("td", kinds, ' style="opacity:.6"')
    body = "".join(line("td", row) for row in rows)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{head}</thead>'
        f"<tbody>{body}</tbody></table><small>{escape(caption)}</small></div>"
    )


def text_table(schema: Sequence[tuple[str, str]], rows: Cells, caption: str) -> str:
    names = [name for name, _ in schema]
    lines = [[_short(text or "") for text in row] for row in (names, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    sides = [">" if _is_number(kind) else "<" for _, kind in schema]
    texts = (
        "  ".join(
            f"{text:{side}{width}}" for text, side, width in zip(line, sides, widths, strict=True)
        ).rstrip()
        for line in lines
    )
    return "\n".join([*texts, caption])


class Plot:
    """A picture that a notebook shows."""

    __module__ = "quern"

    def __init__(self, content: bytes, extension: str) -> None:
        self.content = content
        """The bytes of its file. Empty on all ranks but the first."""
        self._extension = extension

    def __repr__(self) -> str:
        return f"<quern.Plot: {len(self.content):,} bytes of {self._extension}>"

    def _repr_svg_(self) -> str | None:
        return self.content.decode() if self._extension == "svg" else None

    def _repr_png_(self) -> bytes | None:
        return self.content if self._extension == "png" else None
