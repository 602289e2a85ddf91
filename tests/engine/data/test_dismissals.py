import random

from app.engine.data.dismissals import Dismissals


def test_every_version_agrees_with_a_set_of_pairs():
    rng, versions = random.Random(0), [(Dismissals(), set())]
    for step in range(300):
        changed = {(rng.randrange(9), rng.randrange(9)): rng.random() < 0.7 for _ in range(3)}
        erased, deleted = ([rng.randrange(9)] * (step % every == 0) for every in (7, 5))
        dismissals, pairs = versions[-1]
        pairs = {pair for pair in pairs | set(changed) if changed.get(pair, True)}
        pairs = {(user, item) for user, item in pairs if user not in erased and item not in deleted}
        versions.append((dismissals.after(changed, erased, deleted), pairs))
    for dismissals, pairs in versions:
        assert {(user, item) for user in range(9) for item in dismissals.of(user)} == pairs
        assert set(dismissals.by_user) == {user for user, _ in pairs}
