"""A report for the terminal."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from app.evaluation.results import Estimate, Report, Section

INTERVALS = "± gives the 95% confidence interval over users. Liked is the top quarter of the scale."


def as_table(report: Report) -> RenderableType:
    parts: list[RenderableType] = [Text(report.summary)]
    for section in report.sections:
        parts += [
            Text(),
            Text(title(section), "bold"),
            Text(section.method, "dim"),
            _table(section),
        ]
    return Group(*parts, Text(), *(Text(note, "dim") for note in (INTERVALS, *report.notes)))


def title(section: Section) -> str:
    return f"{section.title} ({'higher' if section.higher_is_better else 'lower'} is better)"


def figures(estimate: Estimate | None) -> tuple[str, str]:
    """The value and its margin, as text."""
    if estimate is None:
        return "no cases", ""
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:.3f}", ""
    margin = max(estimate.high - estimate.value, estimate.value - estimate.low)
    return f"{estimate.value:.3f}", f" ± {margin:.3f}"


def _table(section: Section) -> Table:
    table = Table("algorithm", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in section.measures.values():
        table.add_column(heading, justify="right")
    for name, row in section.algorithms.items():
        cells = []
        for measure in section.measures:
            estimate = row[measure]
            value, margin = figures(estimate)
            is_best = estimate is not None and estimate.value == section.best(measure)
            cells.append(Text.assemble((value, "bold" if is_best else ""), (margin, "dim")))
        table.add_row(name, *cells)
    return table
