"""python -m benchmarks.quality.peers FAMILY QUESTIONS.npz ANSWERS.npz"""

import sys
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.quality.peers.stream import Stream

name, source, target = sys.argv[1:]
family, given = import_module(f"{__package__}.{name}"), dict(np.load(source))
with threadpool_limits(1):
    if name == "predictions":
        answers = family.answer(given)
    else:
        stream = Stream(**given)
        answers = stream.lists(family.scores(stream))
np.savez(target, **answers)
