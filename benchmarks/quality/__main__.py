"""Print the table of quality targets. Names of measures or sets, as arguments, narrow it."""

import sys

from threadpoolctl import threadpool_limits

from benchmarks.quality.asking import PYTHON
from benchmarks.quality.data import DATA, SETS
from benchmarks.quality.targets import MEASURES


def main(only: list[str]) -> None:
    if unknown := set(only) - MEASURES.keys() - SETS.keys():
        sys.exit(f"unknown: {', '.join(unknown)}; choose from {', '.join([*MEASURES, *SETS])}")
    if not DATA.is_dir():
        print(f"Quality is not measured: there is no public data in {DATA}")
        return
    if not PYTHON.exists():
        sys.exit("the peers are not installed; `make bench` installs them")
    print("| measure | set | of | figure | beside | figure | ratio | target | met |")
    print("|---" * 9 + "|")
    for measure in [name for name in MEASURES if name in only] or MEASURES:
        run, sets = MEASURES[measure]
        for name in sets:
            if name in only or not SETS.keys() & only:
                for row in run(name):
                    print(
                        f"| {measure} | `{name}` | `{row.subject}` | {row.value:.4f} "
                        f"| {row.beside} | {row.other:.4f} | {row.value / row.other:.3f} "
                        f"| {row.target} | {'yes' if row.met else 'NO'} |",
                        flush=True,
                    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:])
