import random

import numpy as np
import pytest

from app.domain.items import ItemRecord
from app.engine.data.catalogue import Catalogue


def assert_holds(catalogue, records):
    alive = [record for record in records.values() if record.item_id]
    by_id = [record.key for record in sorted(alive, key=lambda record: record.item_id)]
    assert (np.diff(catalogue.id_rank[by_id]) > 0).all()
    assert [key for key in catalogue.by_id.tolist() if records[key].item_id] == by_id
    assert dict(catalogue.entries.items()) == {r.key: r for r in alive if r.listed}
    in_order = [records[key] for key in range(len(catalogue))]
    assert catalogue.listed.tolist() == [record.listed for record in in_order]
    assert catalogue.hidden.tolist() == [record.hidden for record in in_order]
    assert catalogue.category_counts.tolist() == [len(record.categories) for record in in_order]
    assert {name: keys.tolist() for name, keys in catalogue.members.items()} == {
        name: [record.key for record in in_order if name in record.categories]
        for name in {name for record in alive for name in record.categories}
    }


@pytest.mark.parametrize("gap", [4, 2_048])
def test_every_version_keeps_its_items_their_order_and_their_categories(monkeypatch, gap):
    monkeypatch.setattr("app.engine.data.id_order.WIDEST_GAP", gap)
    monkeypatch.setattr("app.engine.data.columns.SMALL_BYTES", 0)
    rng, catalogue, records, versions = random.Random(0), Catalogue(), {}, []
    for step in range(300):
        changed = {}
        for key in range(len(records), len(records) + (600 if step == 0 else rng.randrange(3))):
            changed[key] = ItemRecord(key, f"{rng.choice(['', 'z', rng.random()])}-{key:05}")
        for old in [*changed.values(), *rng.sample([*records.values()], min(len(records), 3))]:
            if old.item_id and rng.random() < 0.6:
                categories, hidden = tuple(rng.sample("abcd", rng.randrange(3))), step % 2 == 0
                changed[old.key] = ItemRecord(old.key, old.item_id, "T", categories, hidden, True)
            elif rng.random() < 0.3:
                changed[old.key] = ItemRecord(old.key, None)
        catalogue, records = catalogue.updated(changed), records | changed
        if step % 13 == 0:
            versions.append((catalogue, records))
    for version in versions:
        assert_holds(*version)


def test_a_category_keeps_its_array_while_its_items_stay():
    before = Catalogue().updated({0: ItemRecord(0, "x", "Old", ("a", "b"), listed=True)})
    after = before.updated({0: ItemRecord(0, "x", "New", ("a",), listed=True)})
    assert after.in_category("a") is before.in_category("a")
    assert list(after.members) == ["a"]
