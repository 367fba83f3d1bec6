"""What a report calls a model's terms and coefficients."""

from mscfast.mixed import MixedModel, OrdinalModel
from mscfast.mixed.coding import INTERCEPT, Coding, term_name
from mscfast.mixed.variables import Variable
from mscfast.report.wording import label, significant


def level_text(level: object) -> str:
    """Write a level of a factor, or a value at which a number is held."""
    return significant(level) if isinstance(level, float) else label(level)


def variable_label(variable: Variable) -> str:
    """Return a column's label, and show what an expression does to it."""
    column = label(variable.columns[0])
    if variable.tree is None:
        return column
    return f"{column} (z)" if variable.name == f"scale({variable.columns[0]})" else label(variable.name)


def response_label(model: MixedModel) -> str:
    """Return the label of the scale on which effects are measured."""
    name = variable_label(model._fit.design.formula.response)
    return f"latent {name}" if isinstance(model, OrdinalModel) else name


def term_label(model: MixedModel, name: str) -> str:
    """Write a term such as ``x:kind`` as ``x × kind``."""
    product = next(product for product in model._fit.design.formula.fixed if term_name(product) == name)
    return " × ".join(map(variable_label, product))


def _column_labels(variable: Variable, coding: Coding, reference: bool) -> dict[str, str]:
    name = variable_label(variable)
    if coding.levels is None:
        own = coding.labels()
        return (
            {own[0]: name} if len(own) == 1 else {key: f"{name}, degree {k}" for k, key in enumerate(own, 1)}
        )
    levels = [level_text(level) for level in coding.levels]
    labels = {
        key: f"{name}: {level}" for key, level in zip(coding.labels(every_level=True), levels, strict=True)
    }
    if coding.contrast == "sum":
        labels |= {
            key: f"{name}: {level} − mean" for key, level in zip(coding.labels(), levels, strict=False)
        }
    elif reference:
        labels |= {key: f"{labels[key]} − {levels[0]}" for key in coding.labels()}
    return labels


def effect_label(model: MixedModel, name: str) -> str:
    """Write a coefficient such as ``x:kindb`` as ``x × kind: b``."""
    if name == INTERCEPT:
        return "Intercept"
    design = model._fit.design
    known: dict[str, str] = {}
    for variable in design.formula.predictors:
        coding = design.codings[variable.name]
        # A main effect beside an intercept is a difference from the baseline.
        reference = name in coding.labels() and coding.labels(every_level=True)[0] not in design.labels
        known |= _column_labels(variable, coding, reference)
    parts: list[str] = []
    rest = name
    while start := max((key for key in known if f"{rest}:".startswith(f"{key}:")), key=len, default=""):
        parts, rest = [*parts, known[start]], rest[len(start) + 1 :]
    return name if rest else " × ".join(parts)
