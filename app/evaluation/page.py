"""A report as one HTML page, which loads nothing and runs no script."""

from html import escape

from app.engine.predictions import AUTO
from app.evaluation.results import Estimate, Report, Section
from app.evaluation.table import INTERVALS, figures, title

_STYLE = """
:root { color-scheme: light dark; --ink: #1b2330; --faint: #5b6676; --paper: #fff; --rule: #dfe3ea;
  --bar: #b4bdcb; --auto: #2f6fdb }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf1; --faint: #9aa5b5; --paper: #12161d;
  --rule: #2a313d; --bar: #4c576a; --auto: #5b93f5 } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 62rem; margin: 2.5rem auto; padding: 0 1.25rem }
h1 { font-size: 1.6rem; margin: 0 }
h2 { font-size: 1.15rem; margin: 2.5rem 0 0 }
p { color: var(--faint); margin: .25rem 0 .75rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; table-layout: fixed; width: 100%; min-width: 40rem }
th, td { text-align: left; padding: .4rem 1.5rem .4rem 0; border-bottom: 1px solid var(--rule) }
thead th { color: var(--faint); font-weight: 500 }
thead th:first-child { width: 10rem }
tbody th { font-weight: 400 }
td { font-variant-numeric: tabular-nums; white-space: nowrap }
small { color: var(--faint) }
.auto th, .best { font-weight: 700 }
.track { position: relative; height: 9px }
.track * { position: absolute }
.bar { height: 100%; background: var(--bar); border-radius: 0 2px 2px 0 }
.auto .bar { background: var(--auto) }
.interval { top: 4px; height: 1.5px; background: var(--ink) }
"""


def as_html(report: Report) -> str:
    sections = "".join(map(_section, report.sections))
    notes = "".join(f"<p>{escape(note)}</p>" for note in (INTERVALS, *report.notes))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>slopeone evaluation</title><style>{_STYLE}</style></head><body>"
        f"<h1>slopeone evaluation</h1><p>{escape(report.summary)}</p>"
        f"{sections}<h2>Notes</h2>{notes}</body></html>\n"
    )


def _section(section: Section) -> str:
    headings = "".join(
        f'<th scope="col">{escape(heading)}</th>'
        for heading in ("algorithm", *section.measures.values())
    )
    rows = "".join(
        f'<tr class="{"auto" if name == AUTO else "other"}"><th scope="row">{escape(name)}</th>'
        + "".join(_cell(section, measure, row[measure]) for measure in section.measures)
        + "</tr>"
        for name, row in section.algorithms.items()
    )
    return (
        f"<h2>{escape(title(section))}</h2><p>{escape(section.method)}</p>"
        f'<div class="scroll"><table><thead><tr>{headings}</tr></thead>'
        f"<tbody>{rows}</tbody></table></div>"
    )


def _cell(section: Section, measure: str, estimate: Estimate | None) -> str:
    """The figure over a bar from zero, with its interval drawn across the end."""
    value, margin = figures(estimate)
    if estimate is None:
        return f"<td><small>{value}</small></td>"
    column = [row[measure] for row in section.algorithms.values()]
    widest = max(other.high or other.value for other in column if other) or 1
    marks = f'<div class="bar" style="width:{estimate.value / widest:.1%}"></div>'
    if estimate.low is not None and estimate.high is not None:
        left, width = estimate.low / widest, (estimate.high - estimate.low) / widest
        marks += f'<div class="interval" style="left:{left:.1%};width:{width:.1%}"></div>'
    kind = "best" if estimate.value == section.best(measure) else "figure"
    return (
        f'<td title="{estimate.cases:,} cases"><span class="{kind}">{value}</span>'
        f'<small>{margin}</small><div class="track">{marks}</div></td>'
    )
