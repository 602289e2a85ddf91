"""Putting the same questions to the peers. Their answers are kept, because they take minutes."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.domain.cache import cache_folder
from app.domain.rows import RatingRows
from app.domain.scale import THOUSANDTHS
from app.evaluation.replay import Replay
from app.evaluation.splits import Split

ROOT = Path(__file__).resolve().parents[2]
PYTHON = ROOT / ".venv-peers" / "bin" / "python"
PEERS = Path(__file__).with_name("peers")
FITTED, LIVE = ("ease", "als"), ("trending", "session_knn")

Answers = dict[str, NDArray[Any]]


def peer_lists(replay: Replay, family: str, *, compute: bool) -> Answers:
    """The lists at each setting. Without `compute`, only those that are kept."""
    return _ask(family, compute, **questions(replay))


def questions(replay: Replay) -> dict[str, NDArray[Any]]:
    split = replay.split
    rows, loaded = RatingRows.joined([split.train, split.test]), len(split.train)
    return {
        "users": rows.users,
        "items": rows.items,
        "liked": Split(split.train, rows, split.scale).liked,
        "asking": replay.users,
        "known": loaded + replay.fed,
        "fits": loaded + np.array(replay.refreshes),
    }


def peer_predictions(split: Split, *, compute: bool) -> Answers:
    rows = RatingRows.joined([split.train, split.test])
    return _ask(
        "predictions",
        compute,
        users=rows.users,
        items=rows.items,
        values=split.train.values / THOUSANDTHS,
        known=len(split.train),
        scale=(split.scale.minimum, split.scale.maximum),
    )


def _ask(family: str, compute: bool, **given: ArrayLike) -> Answers:
    arrays: dict[str, Any] = {name: np.asarray(value) for name, value in given.items()}
    digest = hashlib.sha256()
    for source in (PEERS / f"{family}.py", PEERS / "stream.py", ROOT / "benchmarks" / "peers.txt"):
        digest.update(source.read_bytes())
    for array in arrays.values():
        digest.update(array.tobytes())
    kept = cache_folder() / "peers" / f"{family}-{digest.hexdigest()[:16]}.npz"
    if not kept.exists():
        if not compute:
            return {}
        if not PYTHON.exists():
            sys.exit("the peers are not installed; `make bench` installs them")
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
            asked, answers = Path(folder, "questions.npz"), Path(folder, "answers.npz")
            np.savez(asked, **arrays)
            command = [PYTHON, "-m", "benchmarks.quality.peers", family, asked, answers]
            subprocess.run(command, check=True, cwd=ROOT)
            answers.replace(kept)
    with np.load(kept) as stored:
        return dict(stored)
