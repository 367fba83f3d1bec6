"""Pixel noise and Fourier phase noise."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from mscfast.reference.streams import Stream


def _share(twelve_bits: int) -> float:
    return (twelve_bits + 0.5) / 4096


def add_noise(rgb: NDArray[np.uint8], sd: float, key: int) -> NDArray[np.uint8]:
    """Add Gaussian noise. A row is a stream, and a draw gives twelve bits to each channel of a pixel."""
    noise = np.zeros(rgb.shape, int)
    for y, row in enumerate(noise):
        stream = Stream(key, y)
        for pixel in row:
            bits = stream.bits()
            pixel[:] = [round(sd * NormalDist().inv_cdf(_share((bits >> 12 * c) % 4096))) for c in range(3)]
    return np.clip(rgb + noise, 0, 255).astype(np.uint8)


def phase_field(height: int, width: int, amount: float, key: int) -> NDArray[np.float64]:
    """Return the angle added to each coefficient of a half spectrum. Each vertical frequency is a stream."""
    angles = np.zeros((height, width // 2 + 1))
    for y, cycles in enumerate(np.rint(np.fft.fftfreq(height) * height).astype(int).tolist()):
        stream = Stream(key, 2 * cycles if cycles >= 0 else -2 * cycles - 1)
        angles[y] = [amount * np.pi * (2 * _share(stream.bits() >> 52) - 1) for _ in angles[y]]
    # These columns hold frequencies together with their opposites, which must turn the opposite way.
    for x in [0] if width % 2 else [0, width // 2]:
        for y in range(height // 2 + 1):
            angles[-y, x] = 0 if 2 * y in (0, height) else -angles[y, x]
    return angles


def turn_phases(rgb: NDArray[np.uint8], angles: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Add the same angles to the phases of all three channels."""
    spectrum = np.fft.rfft2(rgb, axes=(0, 1)) * np.exp(1j * angles)[..., None]
    return np.clip(np.fft.irfft2(spectrum, rgb.shape[:2], axes=(0, 1)) + 0.5, 0, 255).astype(np.uint8)
