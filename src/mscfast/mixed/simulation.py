"""Drawing new responses from a fitted model."""

import numpy as np

from mscfast.common.checks import Floats
from mscfast.mixed.design import ModelData
from mscfast.mixed.fit import Fit
from mscfast.mixed.links import LINKS

REFIT_TOLERANCE = 1e-5  # on the deviance: the estimates are then within 0.003 standard errors of the maximum


def draw_response(
    fit: Fit,
    generator: np.random.Generator,
    design: ModelData | None = None,
    fixed_part: Floats | None = None,
) -> Floats:
    """Draw a response, or the positions of answers, for the fit's rows or for another design's."""
    z, own, solution = (design or fit.design).z, fit.design.z, fit.solution
    latent = fit.fixed_part if fixed_part is None else fixed_part
    if z is not None and own is not None:
        root = np.sqrt(solution.unit) * solution.position.scale * ~solution.position.at_zero(own)
        scale = np.zeros(root.shape)
        for span, own_span in zip(z.spans, own.spans, strict=True):
            scale[span, span] = root[own_span, own_span]
        latent = latent + z.times(z.transformed(scale, generator.standard_normal(z.size)))
    if fit.design.answers is None:
        return latent + generator.normal(0, np.sqrt(solution.residual_variance), len(latent))
    noise = LINKS[fit.options.family].quantile(generator.random(len(latent)))
    return np.searchsorted(fit.cuts, latent + noise).astype(np.float64)


def with_response(design: ModelData, y: Floats) -> ModelData | None:
    """Return the design with a drawn response, less any answer that it lacks; None if all are alike."""
    if design.answers is None:
        return design._replace(y=y)
    used, positions = np.unique(y.astype(np.intp), return_inverse=True)
    return (
        design._replace(y=positions.astype(np.float64), answers=design.answers[used])
        if len(used) > 1
        else None
    )
