"""Default lists over HTTP beside ALS, on a short catalogue and a long one, with no text."""

from functools import partial

from benchmarks.speed import stage
from benchmarks.speed.load import Traffic, measure
from benchmarks.speed.peers import als_rate
from benchmarks.speed.report import show

TIMES_ALS = {"ml-1m": 2, "epinions": 10}


def main(folder):
    for name, target in TIMES_ALS.items():
        data = stage.DataSet.named(name)
        keys = Traffic(list(range(len(data.user_ids))), data.rows.items.tolist(), [1, 2, 3, 4, 5])
        als = als_rate(data.rows, folder, partial(keys.mixed, keys.list))
        show(f"{name}: ALS behind FastAPI", als, "/s")
        for kind, new_database in stage.databases(folder):
            data.import_into(url := new_database())
            with stage.served(url, folder) as server:
                traffic = data.traffic()
                rate = measure(server.url, traffic.mixed(traffic.list)).rate
            show(f"{name}, {kind}: default top 10", rate, "/s")
            show("  over ALS behind FastAPI", rate / als, "×", at_least=target)


if __name__ == "__main__":
    with stage.scratch() as scratch:
        main(scratch)
