"""How the ratings were scored, in words."""

from collections.abc import Iterator

from mscfast.ratings import Scores
from mscfast.report.wording import counted, significant

_SCORING = {
    "mean": "the mean of its ratings",
    "msc": "the centre (μ) of a truncated normal distribution fitted to its ratings, by the penalised "
    "distance that reproduces the scores of Penacchio et al. (n.d.)",
    "likelihood": "the centre (μ) of a truncated normal distribution fitted to its ratings by maximum "
    "likelihood",
}


def on_bound(scores: Scores) -> list[str]:
    """Say how many fitted scores lie on an end of the scale."""
    if not scores.on_bound:
        return []
    return [
        f"{scores.on_bound:,} of the {len(scores.table):,} fitted scores lie on a bound, at an end of the "
        "scale, so those pictures are not told apart."
    ]


def scoring_methods(scores: Scores) -> Iterator[str]:
    """Say what a picture's score is."""
    if scores.method not in _SCORING:
        yield "The scores were taken as given."
        return
    published = scores.method == "msc" and "published_mu" in scores.table
    low, high = map(significant, scores.scale)
    yield (
        f"Ratings range from {low} to {high}. A picture's score is "
        f"{'its published value, ' * published}{_SCORING[scores.method]}."
    )
    if scores.method != "mean":
        yield f"The fit left {counted(scores.on_bound, 'score')} on a bound."
