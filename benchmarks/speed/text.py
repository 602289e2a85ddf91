"""The text source on a large catalogue with a paragraph an item, in the engine alone.

ITEMS and RATINGS name other sizes. Memory is counted from the same ratings with no catalogue.
"""

import random
import resource
import sys
from dataclasses import replace

import orjson
import psutil
from threadpoolctl import threadpool_limits

from app.domain.changes import Changes
from app.domain.items import ItemRecord, ItemUpdate
from app.engine.fitting import refresh
from app.engine.pipeline import recommend
from app.engine.query import ListQuery
from app.service import memory
from app.service.compiling import compile_everything
from benchmarks.speed import engine, generate, stage
from benchmarks.speed.catalogue import ITEMS, RATINGS, write_catalogue
from benchmarks.speed.report import mean_milliseconds, p99, seconds, show

REQUESTS, BATCH = 500, 10_000


def megabytes():
    memory.give_back()
    return psutil.Process().memory_info().rss / 2**20


def peak_megabytes():
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def described(model, path):
    """In batches, as an import arrives."""
    records, size = {}, len(model.catalogue)
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            update = ItemUpdate(**orjson.loads(line))
            if (key := model.catalogue.key(update.item_id)) is None:
                key, size = size, size + 1
            records[key] = ItemRecord(key, update.item_id).updated(update)
            if len(records) == BATCH or number == ITEMS:
                model, records = model.after(Changes(model.mark, model.scale, items=records)), {}
    return model


def refreshed(model):
    return model.refitted(refresh(model))


def show_lists(model, users, items, name):
    for label, queries in {
        "top 10": [ListQuery(user_id=user) for user in users],
        "top 10 with reasons": [ListQuery(user_id=user, explain=True) for user in users],
        "similar items": [ListQuery(similar_to=item) for item in items],
    }.items():
        show(f"{label}, {name}", mean_milliseconds(lambda q: recommend(model, q), queries), "ms")


def measure(folder):
    generate.write(RATINGS, folder / "ratings.csv")
    data, rng = stage.DataSet.read(folder / "ratings.csv", generate.SCALE), random.Random(0)
    users, items = (rng.choices(ids, k=REQUESTS) for ids in (data.user_ids, data.item_ids))
    write_catalogue(path := folder / "items.jsonl")
    models = [engine.load(data)]
    show_lists(models[0], users, items, "with no catalogue")
    before, peak = megabytes(), peak_megabytes()

    def step(change):
        return seconds(lambda: models.append(change(models.pop())))

    step(lambda model: described(model, path))
    show(f"first refresh with {ITEMS:,} items", step(refreshed), "s", at_most=180)
    show("  memory added, with the catalogue", megabytes() - before, "MB", at_most=1_024)
    show(
        "    of which the text's tables", sum(a.nbytes for a in models[0].fitted.text) / 2**20, "MB"
    )
    show("  added to the peak", peak_megabytes() - peak, "MB")
    show_lists(models[0], users, items, "with it")

    def edited(model):
        record, other = (model.catalogue.record(rng.randrange(ITEMS)) for _ in range(2))
        items = {record.key: replace(record, description_utf8=other.description_utf8)}
        return model.after(Changes(model.mark, model.scale, items=items))

    edits = [1_000 * step(edited) for _ in range(2_000)]
    show("one edit of a description, p99", p99(edits), "ms", at_most=5)
    show_lists(models[0], users, items, f"after {len(edits):,} edits")


if __name__ == "__main__":
    threadpool_limits(1)
    compile_everything()
    with stage.scratch() as scratch:
        measure(scratch)
