"""Converting pictures from their colour profile to sRGB."""

import struct
from functools import lru_cache, partial
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from mscfast.common.checks import Pixels
from mscfast.common.errors import InputError
from mscfast.images.depth import NEEDS_ALL_BITS, Cut
from mscfast.images.recolour import encode_light

_SRGB_LEVELS = 2
"""The many sRGB profiles in use differ from each other by rounding: up to this many levels of 255."""

_LARGEST_STEP = 3
"""A cut to 8 bits shows where one level of a profile spans more levels of sRGB than this."""

# HEIC and AVIF may name their colours by the codes of ITU-T H.273. These are the primaries in XYZ under D50.
_CODED_AS_SRGB = (1, 2)
_CODED_PRIMARIES = {
    9: ((0.67348, 0.27904, -0.00194), (0.16566, 0.67534, 0.02998), (0.12505, 0.04561, 0.79684)),  # BT.2020
    12: ((0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407)),  # P3
}
_CODED_AS_HDR = (8, 16, 18)  # the transfer functions linear, PQ and HLG


def coded_profile(codes: dict[str, Any], notes: list[str]) -> bytes | None:
    """Return a profile for the colours that a HEIC or AVIF file names by codes, or None for sRGB."""
    if codes["transfer_characteristics"] in _CODED_AS_HDR:
        raise InputError("it is an HDR picture, which each screen shows differently. Export it as sRGB")
    if (primaries := codes["color_primaries"]) not in _CODED_PRIMARIES:
        notes += ["unusable profile ignored"] * (primaries not in _CODED_AS_SRGB)
        return None
    return _with_primaries(primaries)


@lru_cache
def _with_primaries(code: int) -> bytes:
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), _CODED_PRIMARIES[code], strict=True):
        [place] = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, place + 8, *(round(value * 2**16) for value in xyz))
    return bytes(profile)


def _probe(mode: str) -> Image.Image:
    """Return colours that span a mode."""
    if mode == "L":
        return Image.linear_gradient("L")
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    return Image.fromarray(np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3))


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the conversion to sRGB, or None if the profile is sRGB: by its effect, whatever its name."""
    transform = ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    if mode == "CMYK":
        return transform
    probe = _probe(mode)
    change = np.subtract(np.asarray(transform.apply(probe)), np.asarray(probe.convert("RGB")), dtype=int)
    return transform if np.abs(change).max() > _SRGB_LEVELS else None


def to_srgb(image: Image.Image, profile: bytes, notes: list[str]) -> Image.Image:
    """Convert an L, RGB or CMYK picture. A profile that does not fit it is ignored, as viewers do."""
    try:
        transform = _transform(profile, image.mode)
    except ImageCms.PyCMSError:
        notes.append("unusable profile ignored")
        return image
    if transform is None:
        return image
    notes.append("profile converted")
    return transform.apply(image)


def from_srgb(image: Image.Image, profile: bytes) -> tuple[Image.Image, bytes | None]:
    """Undo `to_srgb` for an RGB picture. Return it with its profile, which is None if that is unusable."""
    try:
        if _transform(profile, "RGB") is not None:
            back = ImageCms.buildTransform(ImageCms.createProfile("sRGB"), BytesIO(profile), "RGB", "RGB")
            image = back.apply(image)
    except ImageCms.PyCMSError:
        return image, None
    return image, profile


def _from_linear(matrix: NDArray[np.float32] | None, samples: NDArray[Any]) -> Pixels:
    white = np.float32(1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max)
    levels = np.empty(samples.shape, np.uint8)
    for start in range(0, len(samples), 64):
        light = samples[start : start + 64] / white
        levels[start : start + 64] = encode_light(light if matrix is None else light @ matrix)
    return levels


def _primaries(profile: Any) -> NDArray[np.float64]:
    return np.array([one[0] for one in (profile.red_colorant, profile.green_colorant, profile.blue_colorant)])


@lru_cache(maxsize=16)
def deep_conversion(profile: bytes, mode: str) -> Cut | None:
    """Return what takes the deep samples of a linear profile to sRGB, or None if 8 bits do for this profile.

    A profile is judged by its effect. One that needs more than 8 bits, but is not linear, is refused.
    """
    srgb = ImageCms.createProfile("sRGB")
    try:
        exact = ImageCms.buildTransform(BytesIO(profile), srgb, mode, "RGB", flags=ImageCms.Flags.NOOPTIMIZE)
    except ImageCms.PyCMSError:
        return None
    greys = np.asarray(exact.apply(_probe("L").convert(mode)))[:, 0, 1]
    if mode == "CMYK" or np.diff(greys.astype(int)).max() <= _LARGEST_STEP:
        return None
    own, matrix = ImageCms.getOpenProfile(BytesIO(profile)).profile, None
    if mode == "RGB" and own.is_matrix_shaper:
        matrix = (_primaries(own) @ np.linalg.inv(_primaries(srgb))).astype(np.float32)
    probe = _probe(mode)
    ours = np.atleast_3d(_from_linear(matrix, np.asarray(probe)))
    if np.abs(np.subtract(ours, np.asarray(exact.apply(probe)), dtype=int)).max() > _SRGB_LEVELS:
        raise InputError(NEEDS_ALL_BITS)
    return partial(_from_linear, matrix)
