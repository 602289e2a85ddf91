import gc
import random
import tracemalloc
from uuid import UUID

from app.domain.events import guest_of
from app.domain.packed_ids import IdPage, PackedIds
from app.engine.data.user_ids import UserIds

ONE_UUID = "123e4567-e89b-12d3-a456-426614174000"


def test_ids_and_keys_agree_with_a_dict_through_arrivals_and_erasures():
    rng, users, plain = random.Random(0), UserIds(), {}
    names = [ONE_UUID, ONE_UUID.upper(), ONE_UUID.replace("-", ""), "ÿ" * 17, "🙂" * 255, " "]
    names += [ONE_UUID[:-1] + "g", ONE_UUID.replace("-", "0"), ONE_UUID + "0", "é" * 18]
    names += [*map(str, range(300)), *(str(UUID(int=number)) for number in range(300))]
    for _ in range(200):
        changed = {key: rng.choice([None, plain[key]]) for key in plain if rng.random() < 0.01}
        free = sorted(set(names) - set((plain | changed).values()))
        changed |= reversed([*enumerate(rng.sample(free, min(len(free), 5)), len(plain))])
        users.learn(changed)
        plain |= changed
        keys = {name: key for key, name in plain.items()}
        assert list(map(users.keys.get, names)) == list(map(keys.get, names))
    assert list(users.ids) == [plain[key] for key in range(len(plain))]
    assert [users.keys.get(odd) for odd in ("", "\0", "\ud800")] == [None] * 3


def test_packed_pages_are_learned_as_their_pairs_are():
    ids = dict(enumerate([None, ONE_UUID, guest_of("order"), "é", None, "last"]))
    pairs, users = list(ids.items()), UserIds()
    users.learn(PackedIds(map(IdPage.of, (pairs[:2], pairs[:1:-1]))))
    assert list(users.ids) == list(ids.values())
    assert [users.keys.get(name) for name in (ONE_UUID, "é", "last")] == [1, 3, 5]
    users.learn(PackedIds([IdPage.of([(1, None), (2, ids[2]), (6, "new")])]))
    assert [users.keys.get(name) for name in (ONE_UUID, "new")] == [None, 6]
    assert users.guests(7).tolist() == [2]


def test_an_erased_id_leaves_memory_but_not_an_earlier_copy():
    users = UserIds()
    users.learn({0: "secret", 1: "other"})
    copied = users.ids.copy()
    users.learn({0: None})
    assert (list(users.ids), list(copied)) == ([None, "other"], ["secret", "other"])
    assert b"secret" not in users.ids._text


def test_a_uuid_takes_under_fifty_bytes():
    users, ids = UserIds(), {key: str(UUID(int=key)) for key in range(20_000)}
    UserIds().learn({0: "compiled"})
    tracemalloc.start()
    users.learn(ids)
    gc.collect()  # It empties the lists of freed tuples, which count as taken.
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert taken < 50 * len(ids)
