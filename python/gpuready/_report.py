"""An answer, as Python values, as text and as HTML."""

import html
import textwrap
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Tuple

# Each can be read on a light page and on a dark one.
COLOURS = {"ok": "#2e9e44", "problem": "#e5484d", "unknown": "#c98a00"}
LINES = "white-space:pre-wrap;overflow-wrap:anywhere"
COMMAND = f"{LINES};margin:.3em 0;padding:.3em .6em;background:#8882;font-family:monospace"


class Finding(NamedTuple):
    code: str
    severity: str
    summary: str
    subjects: List[str]
    evidence: List[str]
    remedy: str


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def _as_html(text: str) -> str:
    # MathJax would take what stands between two dollar signs for a formula.
    lines = html.escape(_printable(text)).replace("$", "<span>$</span>").split("\n")
    return "".join(
        f'<div style="{COMMAND if line.startswith("  ") else LINES}">{line.strip()}</div>'
        for line in lines
    )


class Report:
    """`json` is the whole answer, as `--json` prints it."""

    def __init__(self, json: Dict[str, Any]) -> None:
        self.json = json
        self.verdict: str = json["verdict"]
        self.summary: str = json["summary"]
        self.gpus_listed: Optional[int] = json["gpus_listed"]
        self.frameworks: List[Dict[str, Any]] = json["frameworks"]
        self.findings = [
            Finding(*(each[field] for field in Finding._fields)) for each in json["findings"]
        ]

    def _rows(self) -> Iterator[Tuple[str, str]]:
        for index, finding in enumerate(self.findings):
            if finding.code.startswith("noise-"):
                yield "Harmless", finding.summary
                continue
            is_error = finding.severity == "error"
            label = ("Also" if index else "Cause") if is_error else finding.severity.title()
            yield label, finding.summary
            if finding.evidence:
                yield "Evidence", "\n".join(finding.evidence)
            yield "Remedy", finding.remedy
        if self.json["remarks"]:
            yield "", "\n".join(self.json["remarks"])
        for section in self.json.get("details", []):
            yield "", "\n  ".join([section["title"], *section["lines"]])

    def __repr__(self) -> str:
        blocks = (
            f"{label:10}" + textwrap.indent(text, " " * 10).lstrip() if label else "\n" + text
            for label, text in self._rows()
        )
        return _printable(self.summary + "\n\n" + "\n".join(blocks).lstrip())

    def _repr_html_(self) -> str:
        rows = "".join(f"<b>{label}</b><div>{_as_html(text)}</div>" for label, text in self._rows())
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em;padding:.2em 1em;'
            f'border-left:4px solid {COLOURS[self.verdict]}">'
            f'<div style="font-weight:bold;margin-bottom:.6em">{_as_html(self.summary)}</div>'
            '<div style="display:grid;grid-template-columns:6em minmax(0,1fr);row-gap:.4em">'
            f"{rows}</div></div>"
        )
