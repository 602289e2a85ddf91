"""The result of a refresh: all that an instance needs to give the fitter's lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.domain.changes import LogPosition
from app.engine.data.live_start import LiveStart
from app.engine.fitted import Fitted


@dataclass(frozen=True, eq=False)
class Refresh:
    """It is of the data at `mark`, and was made at `moment`. If untuned, it still owes `edits`."""

    fitted: Fitted
    start: LiveStart
    mark: LogPosition
    moment: int
    edits: int = 0

    def arrays(self) -> dict[str, NDArray[Any]]:
        parts = {"fitted": self.fitted.arrays(), "start": self.start.arrays()}
        arrays = {f"{part}/{name}": one for part in parts for name, one in parts[part].items()}
        return arrays | {"head": np.array([*self.mark, self.moment, self.edits], np.int64)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Refresh:
        def part(prefix: str) -> dict[str, NDArray[Any]]:
            return {
                n.removeprefix(prefix): one for n, one in arrays.items() if n.startswith(prefix)
            }

        position, token, moment, edits = arrays["head"].tolist()
        fitted, start = Fitted.from_arrays(part("fitted/")), LiveStart.from_arrays(part("start/"))
        return cls(fitted, start, LogPosition(position, token), moment, edits)
