"""How the ratings were cleaned and scored, in words."""

from collections.abc import Iterator

from mscfast.ratings import Protocol, Scores
from mscfast.report.wording import counted, in_words, percent, significant

_SCORING = {
    "mean": "the mean of its ratings",
    "msc": "the centre (μ) of a truncated normal distribution fitted to its ratings, by the penalised "
    "distance that reproduces the scores of Penacchio et al. (n.d.)",
    "likelihood": "the centre (μ) of a truncated normal distribution fitted to its ratings by maximum "
    "likelihood",
}
_WHY_EXCLUDED = {
    "failed attention check": "for failing attention checks",
    "too few ratings": "for giving too few ratings",
    "constant rater": "for always giving the same answer",
    "random rater": "for answering at random",
}


def _steps(protocol: Protocol) -> Iterator[tuple[str, str]]:
    """Yield each step that was asked for, with what it removes."""
    if protocol.attention_passed:
        most = protocol.attention_failures
        failed = f"more than {counted(most, 'attention check')}" if most else "an attention check"
        yield "failed attention check", f"raters who failed {failed}"
    if protocol.drop_first:
        yield "training trial", f"each rater's first {counted(protocol.drop_first, 'trial')}, as training"
    if protocol.min_rt is not None:
        yield "too fast", f"trials with a response time below {protocol.min_rt:g}"
    if protocol.max_rt is not None:
        yield "too slow", f"trials with a response time above {protocol.max_rt:g}"
    if protocol.keep_last:
        yield "answered again", "all but a rater's last answer to a picture"
    if protocol.min_ratings:
        yield "too few ratings", f"raters with fewer than {counted(protocol.min_ratings, 'rating')}"
    if protocol.screen:
        yield "constant rater", "raters who always gave the same answer"
        yield "random rater", "raters who answered at random"


def exclusions(scores: Scores) -> list[str]:
    """Say how many raters and trials the protocol removed, if it was asked to."""
    if scores.trials is None or not scores.protocol.changed():
        return []
    removed = scores.trials.removed
    trials, gone = removed["ratings"][removed["step"] != "unanswered"].sum(), removed[removed["excluded"]]
    reasons = gone["step"].map(_WHY_EXCLUDED).fillna("for having no trial left").value_counts(sort=False)
    why = in_words(f"{count:,} {reason}" for reason, count in reasons.items())
    raters = counted(len(gone), "other rater was", "other raters were")
    share = percent(trials / (trials + len(scores.trials)), 1)
    return [
        (f"{raters} excluded: {why}." if why else "No rater was excluded.")
        + f" Cleaning removed {counted(trials, 'trial')} in all ({share})."
    ]


def on_bound(scores: Scores) -> list[str]:
    """Say how many fitted scores lie on an end of the scale."""
    if not scores.on_bound:
        return []
    return [
        f"{scores.on_bound:,} of the {len(scores.table):,} fitted scores lie on a bound, at an end of the "
        "scale, so those pictures are not told apart."
    ]


def cleaning_methods(scores: Scores) -> Iterator[str]:
    """Say which steps of the protocol ran, and what each removed."""
    if scores.trials is None:
        return
    removed, parts = scores.trials.removed, []
    if conditions := scores.layout.where:
        yield f"Only trials with {in_words(conditions)} were used."
    for step, what in _steps(scores.protocol):
        rows = removed[removed["step"] == step]
        raters = (
            [counted(rows["excluded"].sum(), "rater")]
            if step in _WHY_EXCLUDED or rows["excluded"].any()
            else []
        )
        parts.append(
            f"{what} ({', '.join([*raters, counted(rows['ratings'].sum(), 'trial')]) if len(rows) else 'none'})"
        )
    yield f"We removed, in this order: {'; '.join(parts)}." if parts else "No rater or answer was excluded."
    if scores.protocol.screen:
        yield (
            "A rater counted as random if their correlation with the mean of the others, and their "
            "test–retest correlation where they had one, did not differ from zero (1% a side) and lay below "
            "the median rater's (one-sided 2.5%)."
        )
    if unanswered := removed["ratings"][removed["step"] == "unanswered"].sum():
        yield f"{counted(unanswered, 'trial')} had no answer."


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
