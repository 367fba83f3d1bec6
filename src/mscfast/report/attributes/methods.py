"""The methods paragraphs of the report, and their sources."""

from collections.abc import Iterator

from mscfast.studies.attributes.findings import joined
from mscfast.studies.attributes.learners import Forest
from mscfast.studies.attributes.result import AttributeStudy

CITATIONS = (
    "Spee et al. (2023). Scientific Reports 13. doi:10.1038/s41598-023-39865-1",
    "Did machine learning reveal symbolism, emotionality, and imaginativeness as primary predictors of "
    "creativity? (2023). STATS 604, project 3: a replication of Spee et al.",
    "Breiman (2001). Random forests. Machine Learning 45, 5–32.",
    "Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics 6, 65–70.",
    "Nakagawa, Johnson and Schielzeth (2017). The coefficient of determination R² and intra-class "
    "correlation coefficient from generalized linear mixed-effects models revisited and expanded. Journal "
    "of the Royal Society Interface 14, 20170213.",
)


def _nested(study: AttributeStudy) -> str:
    analysis = study.analysis
    effort, learner, plain = analysis.effort, analysis.learner, study.models["plain"]
    held_out = [f"of the levels of {grouping.name}" for grouping in analysis.scheme.held_out]
    model = f"{learner.name} (Breiman, 2001)" if isinstance(learner, Forest) else f"{learner.name} model"
    return (
        f"Following Spee et al. (2023), the table was split {effort.outer_splits} times, holding out 20% "
        f"{' and 20% '.join(held_out) or 'of the rows'}. "
        + ("Rows that were new in only one of these ways were on neither side. " if len(held_out) > 1 else "")
        + f"On average {plain.splits['n_train'].mean():,.0f} rows trained a {model} and "
        f"{plain.splits['n_test'].mean():,.0f} tested it. Its "
        f"{joined(list(learner.space(study.design.x.shape)))} were tuned on the training part alone, for "
        f"the least squared error over {effort.inner_splits} inner splits of the same kind, by a "
        f"Gaussian-process search (scikit-optimize) of up to {effort.settings} settings, the first "
        f"{effort.random_settings} at random. An attribute's importance is the mean drop in test R² over "
        f"{effort.shuffles} shuffles of its test values. Partial dependence is the mean prediction over all "
        "training rows with one attribute set to each value in turn."
    )


def methods(study: AttributeStudy) -> Iterator[str]:
    """Yield the paragraphs that say what was done."""
    yield _nested(study)
    if study.models["plain"].inference.given:
        yield (
            f"For the fit test, each model was refitted on {study.analysis.effort.fit_shuffles} shuffles of "
            "the training responses. Each shuffle was compared with its own split's real score, and p = (1 "
            "+ shuffles at least as good) / (1 + shuffles), counted over all splits, which share rows and "
            "are not independent samples. This p-value is conservative. Those of the attributes were "
            "adjusted by Holm's (1979) method."
        )
    if study.linear is not None:
        terms = joined(list(study.linear.variances.index.drop("Residual")))
        yield (
            "A linear mixed model, fitted by REML, had the standardised attributes as fixed effects and "
            f"random intercepts for {terms}. R² and ICC follow Nakagawa et al. (2017)."
            + ("" if study.linear.interaction is None else " The interaction was tested on ML fits.")
        )
    if "given" in study.models:
        yield (
            f"The {study.models['given'].name} was tuned anew, and tested on "
            f"{study.models['given'].generalises_to}. Each level was coded by its shrunken mean response in "
            "the training part, cross-fitted so that no row's code holds its own response."
        )
    if "mixed" in study.models:
        tuned = " and with the same settings" if isinstance(study.analysis.learner, Forest) else ""
        yield (
            f"The mixed-effects forest, on the same splits{tuned}, alternated between a forest on the "
            "response less the random effects and a mixed model on that forest's out-of-bag residuals. A "
            "level not seen in training has effect 0."
        )
