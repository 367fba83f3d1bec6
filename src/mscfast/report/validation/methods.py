"""The methods of a validation, worded so that they can go into a paper."""

from mscfast import __version__
from mscfast.studies import Validation

_SCORING = {
    "msc": "the μ of a truncated Gaussian fitted to its votes by the MSC set's penalised distance",
    "likelihood": "the μ of a truncated Gaussian fitted to its votes by maximum likelihood",
}
_SOURCES = {
    "Penacchio et al.": (
        "Penacchio, O., Javed, A., Raducanu, B., Otazu, X. and Parraga, C. A. The Minimum Semantic Content "
        "(MSC) Dataset: A Large, Balanced Resource for Computational Aesthetics Research. Data at "
        "doi:10.17605/OSF.IO/ZGVSJ."
    ),
    "Redies et al.": (
        "Redies, C. et al. (2025). A toolbox for calculating quantitative image properties in aesthetics "
        "research. Behavior Research Methods 57, 117."
    ),
    "Efron and Tibshirani": (
        "Efron, B. and Tibshirani, R. J. (1994). An Introduction to the Bootstrap. Chapman and Hall/CRC."
    ),
    "Endres and Schindelin": (
        "Endres, D. M. and Schindelin, J. E. (2003). A new metric for probability distributions. IEEE "
        "Transactions on Information Theory 49, 1858–1860."
    ),
}


def citations(paragraphs: list[str]) -> list[str]:
    """Return the references that the paragraphs cite."""
    return [source for authors, source in _SOURCES.items() if any(authors in text for text in paragraphs)]


def methods(result: Validation) -> list[str]:
    """Return a paragraph on the scores, one on resampling, and one on the analyses that ran."""
    return [" ".join(sentences) for sentences in (_scores(result), _resampling(result), _analyses(result))]


def _scores(result: Validation) -> list[str]:
    sentences = [f"The analyses follow Penacchio et al., and were run with mscfast {__version__}."]
    for rated in result.sources:
        scores = rated.scores
        published = scores.method == "msc" and "published_mu" in scores.table
        origin = "its published Mu" if published else _SCORING.get(scores.method, "taken as given")
        sentences.append(f"In {rated.name}, an image's score is {origin}.")
        if scores.span != result.scale:
            sentences.append(
                f"These scores were mapped linearly onto {result.scale[0]:g} to {result.scale[1]:g}."
            )
    return sentences


def _resampling(result: Validation) -> list[str]:
    settings = result.settings
    sentences = [
        f"Intervals come from {settings.n_resamples:,} bootstrap resamples (Efron and Tibshirani, 1994)."
    ]
    for rated in result.sources:
        unit = "whole scenes, each an original with its edits," if rated.by_scene else "single images"
        sentences.append(f"For {rated.name}, {unit} were resampled.")
    if len(result.samples) > len(result.sources):
        sentences.append("The originals and the whole set were compared within the same resamples.")
    if result.correlations:
        for level, labels in _levels(result).items():
            sentences.append(f"For {', '.join(labels)}, {level}.")
    return sentences


def _levels(result: Validation) -> dict[str, list[str]]:
    levels: dict[str, list[str]] = {}
    for label, bootstrap in result.correlations.bootstraps.items() if result.correlations else ():
        level = (
            f"the {len(bootstrap.names)} correlations have percentile intervals at "
            f"{100 * bootstrap.level:.5g}%, so that they hold jointly at {100 * bootstrap.confidence:g}% "
            f"(Bonferroni), with {bootstrap.n_beyond.max():,} resamples beyond each end"
        )
        levels.setdefault(level, []).append(label)
    return levels


def _analyses(result: Validation) -> list[str]:
    settings = result.settings
    sentences = [
        f"Balance is the coefficient of variation of the counts in {settings.bins} equal bins, and their "
        "Jensen–Shannon divergence from uniform in bits (Endres and Schindelin, 2003). Both are biased "
        f"upward, so they have basic {100 * settings.confidence:g}% intervals, taken on the divergence and "
        "on the squared coefficient and clipped at zero."
    ]
    if result.manipulations:
        sentences.append(
            "Each kind of edit was tested in the direction of its aim: against all originals by a "
            "Mann–Whitney test, and against its own originals by a signed-rank test, each with "
            "Bonferroni's correction over the kinds."
        )
    if result.correlations:
        sentences.append(
            "Image properties, such as those of Redies et al. (2025), were correlated with the score by "
            "Spearman's ρ. A correlation is stronger than another where the interval of the difference "
            "between their absolute values excludes zero."
        )
    if result.balanced_sampling:
        sentences.append(
            f"Balanced correlations use the longest run of bins with {settings.min_count:,} images each, "
            "and weight each image, in its ranks too, by the inverse of its bin's count. "
            + (
                f"Their ranges are the spread of subsamples of {settings.per_bin:,} images a bin, drawn with "
                "replacement, and are not confidence intervals."
                if settings.per_bin
                else "Each resample recomputes the weights."
            )
        )
    if result.stereotypy:
        sentences.append(
            "The overlap coefficient and the divergence of each property are those of two Gaussian kernel "
            "density estimates with Scott's bandwidth."
        )
    return sentences
