import time

from app.engine.model import Model


def test_following_the_feed_beside_the_writer_reloads_nothing(api, monkeypatch):
    worker, after = api.service.worker, Model.after
    loaded = worker.model.users

    def after_the_follower_has_looked(model, changes):
        worker.follower.wake()
        time.sleep(0.2)
        return after(model, changes)

    monkeypatch.setattr(Model, "after", after_the_follower_has_looked)
    api.rate("a: X4")
    worker.follower.request().result()
    assert worker.model.users is loaded
    assert api.ratings_of("a") == {"X": 4}
