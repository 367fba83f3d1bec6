"""One function for each family. Each takes what `measure` takes, and gives NaN for an undefined value."""

from typing import Any

from mscfast.images import ImageLike
from mscfast.qip.measuring import Properties, measure


def size_and_aspect(image: ImageLike, *, as_stored: bool = False, **parameters: Any) -> Properties:
    """Return the image size and the aspect ratio.

    As in Redies et al. (2025), Behavior Research Methods 57, 117.

    Examples
    --------
    >>> from PIL import Image
    >>> size_and_aspect(Image.new("RGB", (300, 200)))
    {'image_size': 500.0, 'aspect_ratio': 1.5}
    """
    return measure(image, "size", as_stored=as_stored, **parameters)


def color_statistics(image: ImageLike, *, as_stored: bool = False) -> Properties:
    """Return the means and SDs of RGB, Lab and HSV, RMS contrast, and the entropies of lightness and hue.

    As in Redies et al. (2025), Behavior Research Methods 57, 117.

    Examples
    --------
    >>> from PIL import Image
    >>> round(color_statistics(Image.new("RGB", (8, 8), "red"))["mean_lab_l"], 2)
    53.24
    """
    return measure(image, "color", as_stored=as_stored)


def phog_statistics(image: ImageLike, *, as_stored: bool = False, **parameters: Any) -> Properties:
    """Return complexity, self-similarity and anisotropy, from histograms of gradient directions.

    After Redies and Gross (2013), Frontiers in Psychology 4, 831.

    Examples
    --------
    >>> from PIL import Image
    >>> list(phog_statistics(Image.radial_gradient("L"), phog_levels=2))
    ['complexity', 'phog_self_similarity', 'anisotropy']
    """
    return measure(image, "phog", as_stored=as_stored, **parameters)


def edge_entropy(image: ImageLike, *, as_stored: bool = False) -> Properties:
    """Return edge density and the first- and second-order entropy of edge orientations.

    After Redies, Brachmann and Wagemans (2017), Vision Research 133, 130–144.

    Examples
    --------
    >>> from PIL import Image
    >>> edge_entropy(Image.linear_gradient("L"))["edge_entropy_first"]
    0.0
    """
    return measure(image, "edges", as_stored=as_stored)


def balance_and_symmetry(image: ImageLike, *, as_stored: bool = False) -> Properties:
    """Return mirror symmetry, the centre of mass, balance and homogeneity.

    After Hübner and Fillinger (2016), Frontiers in Psychology 7, 335.

    Examples
    --------
    >>> from PIL import Image
    >>> balance_and_symmetry(Image.new("L", (40, 40), 90))["mirror_symmetry"] > 99
    True
    """
    return measure(image, "balance", as_stored=as_stored)


def cnn_statistics(image: ImageLike, *, as_stored: bool = False, **parameters: Any) -> Properties:
    """Return the symmetries, self-similarity, sparseness and variability of AlexNet's first layer.

    After Brachmann, Barth and Redies (2017), Frontiers in Psychology 8, 830. Without the weights, this raises
    an `InputError` that says how to get them.

    Examples
    --------
    >>> from PIL import Image
    >>> len(cnn_statistics(Image.radial_gradient("L")))  # doctest: +SKIP
    6
    """
    return measure(image, "cnn", as_stored=as_stored, **parameters)


def fourier_slopes(image: ImageLike, *, as_stored: bool = False, **parameters: Any) -> Properties:
    """Return the slope of the spectrum by the methods of Redies, Spehar and Mather, and Fourier sigma.

    As in Redies et al. (2025), Behavior Research Methods 57, 117.

    Examples
    --------
    >>> from PIL import Image
    >>> fourier_slopes(Image.radial_gradient("L"))["fourier_slope_redies"] < 0
    True
    """
    return measure(image, "fourier", as_stored=as_stored, **parameters)


def fractal_dimension_2d(image: ImageLike, *, as_stored: bool = False) -> float:
    """Return the box-counting dimension of the outlines of the areas darker than the mean.

    After Spehar, Clifford, Newell and Taylor (2003), Computers & Graphics 27, 813–820.

    Examples
    --------
    >>> from PIL import Image
    >>> round(fractal_dimension_2d(Image.radial_gradient("L")))
    1
    """
    return measure(image, "fractal_dimension_2d", as_stored=as_stored)["fractal_dimension_2d"]


def fractal_dimension_3d(image: ImageLike, *, as_stored: bool = False) -> float:
    """Return the box-counting dimension of the surface whose height is the grey level.

    After Mather (2018), Art & Perception 6, 97–115.

    Examples
    --------
    >>> from PIL import Image
    >>> round(fractal_dimension_3d(Image.radial_gradient("L")))
    2
    """
    return measure(image, "fractal_dimension_3d", as_stored=as_stored)["fractal_dimension_3d"]
