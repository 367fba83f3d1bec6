"""Simulated rating tables in which it is known which attributes matter.

Each has a ``strong`` straight effect and a ``step`` of ±0.25. ``correlate`` has no effect, but is correlated
0.85 with ``strong``. ``taste`` has no mean effect, but raters' slopes on it differ. The rest are noise. The
SDs of rater, item and residual are 0.4, 0.35 and 0.75.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

CAUSES = ("strong", "step")


@dataclass(frozen=True)
class SimulatedDesign:
    """``raters`` is 0 for a table with a row an item. ``seen`` is how many items each rater rates."""

    raters: int
    items: int
    attributes: int = 8
    of_items: bool = False
    seen: int | None = None
    collinear: bool = False
    skewed: bool = False

    @property
    def roles(self):
        return {"response": "y", "item": "item"} | ({"rater": "rater"} if self.raters else {})

    def table(self, seed, planted=True):
        """Return one table. Unless ``planted``, no attribute has a mean effect."""
        generator = np.random.default_rng([seed, planted])
        order = generator.random((max(1, self.raters), self.items)).argsort(axis=1)
        rater, item = np.nonzero(order < (self.seen or self.items))

        def of(levels, columns=1):
            return generator.normal(size=(levels.max() + 1, columns))[levels]

        def draw(columns):
            if self.of_items or not self.raters:
                return of(item, columns)
            own = of(np.arange(len(item)), columns)
            return 0.2**0.5 * of(rater, columns) + 0.4**0.5 * (of(item, columns) + own)

        x = draw(self.attributes)
        if self.collinear:  # the noise comes in five sets that are correlated 0.9 within, one about `strong`
            themes = np.column_stack([x[:, 0], draw(4)])
            x[:, 4:] = 0.9**0.5 * themes[:, np.arange(self.attributes - 4) % 5] + 0.1**0.5 * x[:, 4:]
        x[:, 2] = 0.85 * x[:, 0] + (1 - 0.85**2) ** 0.5 * x[:, 2]
        y = 0.35 * of(item)[:, 0] + 0.75 * generator.normal(size=len(item))
        if self.raters:
            y += 0.4 * of(rater)[:, 0] + 0.3 * of(rater)[:, 0] * x[:, 3]
        if planted:
            y += 0.5 * x[:, 0] + 0.25 * np.sign(x[:, 1])
        if self.skewed:  # seven-point answers, over half of them 1 or 2
            y = np.digitize(y, [-0.4, 0.3, 0.9, 1.4, 1.9, 2.4]) + 1
        names = [*CAUSES, "correlate", "taste", *(f"noise_{n}" for n in range(self.attributes - 4))]
        table = pd.DataFrame(x, columns=names).assign(y=y, item=item)
        return table.assign(rater=rater) if self.raters else table


DESIGNS = {
    "40 × 36": SimulatedDesign(40, 36),
    "150 × 20": SimulatedDesign(150, 20),
    "30 × 90, attributes of the item": SimulatedDesign(30, 90, of_items=True),
    "400 items, no raters": SimulatedDesign(0, 400),
    "40 × 36, 50 collinear attributes": SimulatedDesign(40, 36, attributes=50, collinear=True),
    "40 × 36, skewed answers": SimulatedDesign(40, 36, skewed=True),
    "120 × 100, 12 items a rater": SimulatedDesign(120, 100, seen=12),
}
