"""A rebuild from the database, and how a service's fingerprint differs from its own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from app.domain.changes import Totals
from app.domain.events import EventRows
from app.domain.times import NO_TIME
from app.engine.rating.tables import DeviationTable, Layout, Tables
from app.service.fingerprint import (
    CHECKSUMS,
    DefaultLists,
    Fingerprint,
    events_checksum,
    fingerprint,
    listed_users,
)
from app.service.histories import histories_of
from app.service.loading import model_of, with_published_fit
from app.store.feed import Feed
from app.store.records.events import EVENTS

# `auto` works in single precision, which two kinds of processor may round apart.
TOLERANCE, LIST_TOLERANCE = 1e-9, 1e-5


def differences(served: Fingerprint, feed: Feed) -> tuple[Totals, list[str], bool]:
    """What is stored, and the parts in which a service differs from a rebuild of that.

    Also tells whether default lists were compared: they are if it serves the published fit.
    """
    everything, held, checksums = feed.everything(but=[EVENTS]), served["held"], [0]

    def summed_chunks() -> Iterator[EventRows]:
        for rows in feed.event_chunks(everything):
            checksums.append(events_checksum(rows, held["users"]))
            yield rows

    model = model_of(everything, summed_chunks(), Tables(0), 0)
    model = with_published_fit(model, feed) or model
    shared = model.refreshed_at == served["lists"]["refreshed_at"] != NO_TIME
    theirs = served["table"]
    items = np.array(theirs["items"], np.int32)
    # Slots for items newer than this position are empty, in the service's table as in ours.
    items = items[items < model.ratings.n_items]
    layout = Layout(items, theirs["slots"], theirs["unit"], theirs["cell_bytes"])
    model = replace(model, tables=Tables(0, DeviationTable(model.ratings, layout)))
    histories = histories_of(feed, model, listed_users(model))
    rebuilt = fingerprint(model, model.users.ids, model.catalogue.vocabulary.ids, histories)
    found = [
        part for part, digest in rebuilt["digests"].items() if served["digests"][part] != digest
    ]
    if sum(checksums) % CHECKSUMS != held["checksum"] and "events" not in found:
        found.append("events")
    if shared:
        found += _differences_in_lists(served["lists"], rebuilt["lists"])
    if rebuilt["table"]["checksum"] != theirs["checksum"]:
        found.append("deviation table")
    for name, ours in rebuilt["scores"].items():
        scores = served["scores"][name]
        if len(scores) != len(ours) or not np.allclose(scores, ours, rtol=0, atol=TOLERANCE):
            found.append(f"answers of {name}")
    return Totals(model.ratings.count, model.events.count), found, shared


def _differences_in_lists(served: DefaultLists, rebuilt: DefaultLists) -> list[str]:
    found = ["live signals"] * (served["signals"] != rebuilt["signals"])
    scores = served["scores"], rebuilt["scores"]
    if served["items"] != rebuilt["items"] or not np.allclose(
        *scores, LIST_TOLERANCE, LIST_TOLERANCE
    ):
        found.append("default lists")
    return found
