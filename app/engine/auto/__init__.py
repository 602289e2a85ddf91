"""The default algorithm, which tunes itself on the site's own ratings. See docs/auto.md.

A refresh (`fitting`) builds sparse tables (`ease`, `walk`, `sequels`) and `factors`, and fits the
`blend` on `trials`. A request (`serving`) reads those and the `live` signals for one profile,
picks a shortlist by the sum of the `signals`, and lets the blend rank it by its `features`.
"""

from app.engine.auto.fitted import Fitted, Quality
from app.engine.auto.fitting import fit
from app.engine.auto.serving import Auto
from app.engine.auto.warming import warm_up

__all__ = ["Auto", "Fitted", "Quality", "fit", "warm_up"]
