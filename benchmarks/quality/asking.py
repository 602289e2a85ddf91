"""Putting the same questions to the peers. Their answers are kept, because they take minutes."""

import hashlib
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.domain.cache import cache_folder
from app.domain.rows import RatingRows
from app.domain.scale import THOUSANDTHS
from app.engine.data.interactions import are_liked
from app.evaluation.lists import Exam
from app.evaluation.splits import Split
from benchmarks.quality.data import ROOT

PYTHON = ROOT / ".venv-peers" / "bin" / "python"
SCRIPT = Path(__file__).with_name("peers.py")


def peer_lists(exam: Exam) -> dict[str, NDArray[Any]]:
    split = exam.split
    rows, loaded = RatingRows.joined([split.train, split.test]), len(split.train)
    return _ask(
        "lists",
        users=rows.users,
        items=rows.items,
        liked=are_liked(rows.values, split.scale),
        asking=exam.users,
        known=loaded + exam.fed,
        refreshes=loaded + np.array(exam.refreshes),
    )


def peer_predictions(split: Split) -> dict[str, NDArray[Any]]:
    rows = RatingRows.joined([split.train, split.test])
    return _ask(
        "predictions",
        users=rows.users,
        items=rows.items,
        values=split.train.values / THOUSANDTHS,
        known=len(split.train),
        scale=(split.scale.minimum, split.scale.maximum),
    )


def _ask(task: str, **given: ArrayLike) -> dict[str, NDArray[Any]]:
    arrays: dict[str, Any] = {name: np.asarray(value) for name, value in given.items()}
    digest = hashlib.sha256(SCRIPT.read_bytes() + (ROOT / "benchmarks" / "peers.txt").read_bytes())
    for array in arrays.values():
        digest.update(array.tobytes())
    kept = cache_folder() / "peers" / f"{task}-{digest.hexdigest()[:16]}.npz"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
            questions, answers = Path(folder, "questions.npz"), Path(folder, "answers.npz")
            np.savez(questions, **arrays)
            subprocess.run([PYTHON, SCRIPT, task, questions, answers], check=True)
            answers.replace(kept)
    with np.load(kept) as stored:
        return dict(stored)
