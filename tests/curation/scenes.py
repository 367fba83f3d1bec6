"""Simulated photographs: noise with the spectrum of natural scenes."""

import numpy as np
from PIL import Image


def scene(seed, size=(240, 180)):
    rng = np.random.default_rng(seed)
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(size[0]), np.fft.fftfreq(size[1])))
    planes = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(4, *size[::-1]))) / (frequency + 0.005) ** 1.2)
    rgb = planes[0, ..., None] + 0.3 * planes[1:].transpose(1, 2, 0)
    return Image.fromarray((128 + 45 * (rgb - rgb.mean()) / rgb.std()).clip(0, 255).astype(np.uint8))


def scenes_in(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(count):
        scene(seed).save(folder / f"{seed}.jpg", quality=92)
    return folder
