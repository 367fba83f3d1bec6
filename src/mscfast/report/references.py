"""The works that reports cite. A page lists those that its text names."""

import re
from collections.abc import Iterable

REFERENCES = {
    "Breiman (2001)": "Breiman, L. (2001). Random forests. Machine Learning, 45, 5–32.",
    "Efron and Tibshirani (1994)": (
        "Efron, B., & Tibshirani, R. J. (1994). An introduction to the bootstrap. Chapman and Hall/CRC."
    ),
    "Endres and Schindelin (2003)": (
        "Endres, D. M., & Schindelin, J. E. (2003). A new metric for probability distributions. IEEE "
        "Transactions on Information Theory, 49, 1858–1860."
    ),
    "Holm (1979)": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
        "Statistics, 6, 65–70."
    ),
    "Nakagawa et al. (2017)": (
        "Nakagawa, S., Johnson, P. C. D., & Schielzeth, H. (2017). The coefficient of determination R² and "
        "intra-class correlation coefficient from generalized linear mixed-effects models revisited and "
        "expanded. Journal of the Royal Society Interface, 14, 20170213."
    ),
    "Penacchio et al. (n.d.)": (
        "Penacchio, O., Javed, A., Raducanu, B., Otazu, X., & Parraga, C. A. (n.d.). The Minimum Semantic "
        "Content (MSC) Dataset: A large, balanced resource for computational aesthetics research. Data at "
        "https://doi.org/10.17605/OSF.IO/ZGVSJ"
    ),
    "Redies et al. (2025)": (
        "Redies, C., Bartho, R., Koßmann, L., Spehar, B., Hübner, R., Wagemans, J., & Hayn-Leichsenring, "
        "G. U. (2025). A toolbox for calculating quantitative image properties in aesthetics research. "
        "Behavior Research Methods, 57, 117."
    ),
}


def cited(texts: Iterable[str]) -> list[str]:
    """Return the full references, in alphabetical order, of the works that these texts name.

    "Holm (1979)", "Holm's (1979)" and "(Holm, 1979)" all name one.
    """
    text = "\n".join(texts)

    def is_named(work: str) -> bool:
        authors, year = map(re.escape, work.removesuffix(")").split(" ("))
        return bool(re.search(rf"{authors}(?:'s)?(?: \(|, ){year}", text))

    return sorted((full for work, full in REFERENCES.items() if is_named(work)), key=str.casefold)
