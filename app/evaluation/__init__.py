"""Measuring every algorithm on one set of ratings. docs/evaluation.md describes the method."""

from app.evaluation.page import as_html
from app.evaluation.report import evaluate, evaluate_as_papers
from app.evaluation.results import Report, as_dict
from app.evaluation.table import as_table

__all__ = ["Report", "as_dict", "as_html", "as_table", "evaluate", "evaluate_as_papers"]
