"""Figures, one a line, each beside its target."""

import statistics
import time


def show(name, figure, unit="", *, at_least=None, at_most=None):
    verdict = ""
    if at_least is not None:
        verdict = f"target at least {at_least:g}: {'met' if figure >= at_least else 'MISSED'}"
    if at_most is not None:
        verdict = f"target at most {at_most:g}: {'met' if figure <= at_most else 'MISSED'}"
    number = f"{figure:,.0f}" if figure >= 1_000 else f"{figure:.3g}"
    print(f"{name:<72}{number:>10} {unit:<8}{verdict}".rstrip(), flush=True)
    return figure


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def mean_milliseconds(work, inputs):
    """Of one pass over the inputs, after a call to warm up."""
    work(inputs[-1])
    return 1_000 * statistics.mean(seconds(work, one) for one in inputs)


def p99(values):
    return sorted(values)[int(0.99 * len(values))]
