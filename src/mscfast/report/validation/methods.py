"""The methods of a validation, worded so that they can go into a paper."""

from collections.abc import Iterator

from mscfast import __version__
from mscfast.report.agreement import words as agreement
from mscfast.report.cleaning import cleaning_methods
from mscfast.report.validation.findings import MEANINGS
from mscfast.report.validation.scoring import scoring_methods
from mscfast.report.wording import counted, in_words, significant
from mscfast.studies.validation.correlations import Correlations
from mscfast.studies.validation.manipulations import Manipulations
from mscfast.studies.validation.result import Validation
from mscfast.studies.validation.sets import RatedSet


def methods(result: Validation) -> list[str]:
    """Return a paragraph on each set's scores, and one on each group of analyses that ran."""
    paragraphs = [
        *(_scores(result, rated) for rated in result.sources),
        [agreement.methods(result.reliability)] if result.reliability else [],
        _manipulations(result.manipulations) if result.manipulations else [],
        _properties(result, result.correlations) if result.correlations else [],
        _balance(result),
    ]
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def _scores(result: Validation, rated: RatedSet) -> Iterator[str]:
    if rated is result.sources[0]:
        yield f"The {'simulated ' * result.simulated}data were analysed with mscfast {__version__}."
    if len(result.sources) > 1 or not rated.reliability:
        yield f"{rated.name} has {counted(len(rated.table), 'scored picture')}."
    if rated.scores.trials:
        yield from cleaning_methods(rated.scores.trials)
    if rated.reliability:
        yield agreement.size(rated.reliability)
    yield from scoring_methods(rated.scores)
    if rated.scores.span != result.scale:
        yield "These scores were mapped linearly onto {} to {}.".format(*map(significant, result.scale))


def _manipulations(found: Manipulations) -> Iterator[str]:
    paired = found.table["pairs"] > 0
    if paired.any():
        yield (
            "Edits were compared with their own originals, with one change of score for each scene: by its "
            "mean, with a t interval, by that mean in SDs of the changes (d), and by one-sided signed-rank "
            "tests in each direction."
        )
    if not paired.all():
        yield (
            f"The {in_words(found.table['category'][~paired])} pictures have no original of their own in the "
            "set. They were compared with all originals, by the difference of the means with Welch's "
            "interval, and by Cohen's d."
        )
    yield (
        "W is the one-sided Mann–Whitney statistic of originals against edits, as in Penacchio et al. "
        "(n.d.), and takes the pictures to be independent."
    )
    if len(found.table) > 1:
        yield f"The p-values are Bonferroni-corrected for {len(found.table)} kinds of edit."


def _properties(result: Validation, found: Correlations) -> Iterator[str]:
    scope, names = result.scope, found.bootstraps[result.samples[0].label].names
    source = " (Redies et al., 2025)" if set(names) & set(MEANINGS) else ""
    yield (
        f"We correlated the score with {counted(len(names), 'image property', 'image properties')}{source} "
        "by "
        "Spearman's ρ. R² is that of a straight line."
    )
    levels: dict[str, list[str]] = {}
    for label, bootstrap in found.bootstraps.items():
        joint = f", so that they hold jointly at {100 * bootstrap.confidence:g}% (Bonferroni)"
        text = (
            f"have percentile bootstrap intervals at {100 * bootstrap.level:.5g}%"
            f"{joint * (len(bootstrap.names) > 1)}, with {bootstrap.n_beyond.max():,} resamples beyond each "
            "end"
        )
        levels.setdefault(text, []).append(label)
    for text, labels in levels.items():
        yield f"The correlations{f' of {in_words(labels)}' * (len(levels) > 1)} {text}."
    if any(not rated.table["scene"].is_unique for rated in result.sources):
        yield (
            "Their p-values come from a t test on each scene's part in the correlation, and are corrected "
            "likewise."
        )
    if len(found.differences):
        yield (
            "A correlation is stronger in one set than in another where the interval of the difference "
            "between their absolute values excludes zero."
        )
    if result.balanced_sampling:
        yield (
            f"Balanced correlations use the longest run of bins with at least {scope.min_count:,} pictures "
            "each, and weight each picture, in its ranks too, by the inverse of its bin's count."
        )
        yield (
            f"As in Penacchio et al. (n.d.), {scope.options.per_bin:,} pictures a bin were drawn with "
            "replacement, and a correlation differs if the plain one lies outside the central "
            f"{100 * scope.options.confidence:g}% of these draws. That spread is no confidence interval."
            if scope.options.per_bin
            else "One differs from the plain correlation if the interval of their difference excludes zero."
        )
    if result.stereotypy:
        yield (
            "The overlap and the Jensen–Shannon divergence of each property, between ugly originals and "
            "edits, are those of two Gaussian kernel density estimates with Scott's bandwidth."
        )


def _balance(result: Validation) -> Iterator[str]:
    options = result.scope.options
    yield (
        "Following Penacchio et al. (n.d.), the evenness of the scores is the coefficient of variation of "
        f"the counts in {result.scope.bins} equal bins, and their Jensen–Shannon divergence from an even "
        "spread in bits (Endres and Schindelin, 2003). Both are biased upward, so they have basic "
        f"{100 * options.confidence:g}% bootstrap intervals, clipped at zero."
    )
    units = {
        rated.name: "whole scenes, each an original with its edits" if rated.by_scene else "pictures"
        for rated in result.sources
    }
    drawn = in_words({*units.values()})
    if len({*units.values()}) > 1:
        drawn = "; ".join(f"{unit} for {name}" for name, unit in units.items())
    yield f"Each bootstrap (Efron and Tibshirani, 1994) drew {options.n_resamples:,} resamples of {drawn}."
    if len(result.samples) > len(result.sources):
        yield "The originals and the whole set were compared within the same resamples."
