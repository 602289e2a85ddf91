"""The quality of `auto` beside its peers, on public data: `python -m benchmarks.quality`."""
