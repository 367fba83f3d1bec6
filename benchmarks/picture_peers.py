"""What an expert would write with OpenCV, SciPy or NumPy for each change to a picture."""

import numpy as np
import pytest
from scipy import fft


def opencv():
    cv2 = pytest.importorskip("cv2")
    cv2.setNumThreads(1)
    return cv2


def map_lab(cv2, rgb, affine):
    lab = cv2.transform(cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2Lab), affine)
    return cv2.convertScaleAbs(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), alpha=255)


def add_noise(cv2, rgb, sd):
    cv2.randn(noise := np.empty(rgb.shape, np.int16), (0,) * 3, (sd,) * 3)
    return cv2.add(rgb, noise, dtype=cv2.CV_8U)


def turn_phases(rgb, rotations):
    """In double precision, as ours is, so that a recipe gives the same pixels on every machine."""
    spectrum = fft.rfft2(rgb.transpose(2, 0, 1).astype(float, order="C"))
    spectrum *= rotations
    planes = fft.irfft2(spectrum, rgb.shape[:2], overwrite_x=True)
    planes += 0.5
    return np.ascontiguousarray(planes.clip(0, 255, out=planes).astype(np.uint8).transpose(1, 2, 0))


def transfer_palette(rgb, palette, turns):
    """Each turn is one matrix product, and each axis one table, made from a sample of the pixels."""
    ours, theirs = (np.float32(4) * colours.reshape(-1, 3).T.copy() - 510 for colours in (rgb, palette))
    step, bins = 1 + ours.shape[1] // 2**14, np.arange(-1024, 1024, dtype=np.float32)
    for turn in turns:
        ours, theirs = turn @ ours, turn @ theirs
        for values, targets in zip(ours, np.sort(theirs), strict=True):
            places = (values + 1024.5).astype(np.intp)
            counts = np.bincount(places[::step].clip(0, 2047), minlength=2048)
            ranks = (counts.cumsum() - counts / 2) * ((len(targets) - 1) / counts.sum())
            values += (targets[ranks.round().astype(int)] - bins).take(places, mode="clip")
    return ((ours + 512) / 4).clip(0, 255).astype(np.uint8).T.reshape(rgb.shape)
