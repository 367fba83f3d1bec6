"""What ``mscfast predict`` says about its table."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mscfast.common.errors import listing
from mscfast.report.wording import SIMULATED_NOTICE, counted


def prediction_summary(table: pd.DataFrame, confidence: float, output: Path) -> Iterator[str]:
    """Yield the lines that describe the result of `mscfast.studies.predict_ratings`."""
    about = table.attrs
    if about["simulated"]:
        yield SIMULATED_NOTICE
    if about["passed_over"]:
        yield (
            f"Passed over {counted(len(about['passed_over']), 'other file')}: "
            f"{listing(about['passed_over'], 5)}."
        )
    target = "mean rating" if about["of_means"] else "value, as a row of the study's table would have it"
    yield (
        f"Predicted {about['response']} for {counted(table['predicted'].count(), 'picture')} into {output}. "
        f"For {100 * confidence:g}% of pictures like the study's, the interval holds the picture's {target}."
    )
    if outside := table["notes"].str.startswith("outside").sum():
        yield (
            f"Outside the training range, where that promise is weaker: {counted(outside, 'picture')} (see "
            "'notes')."
        )
