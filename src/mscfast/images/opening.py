"""Opening a picture file with Pillow, under our size limit and with our errors."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from PIL import Image, UnidentifiedImageError

from mscfast.common.checks import real_number
from mscfast.common.errors import InputError
from mscfast.common.files import PICTURE_FORMATS, StrPath
from mscfast.images.limits import MAX_MEGAPIXELS
from mscfast.images.sources import Source

# Pillow loads its rarer plugins only when it reaches them, so the commonest come first.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")


class _PillowSettings:
    """Pillow's pixel limit and its warnings are process-wide: change them only while we have a file open."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._restore = ExitStack()

    @contextmanager
    def allowing(self, pixels: int) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._restore.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
                self._restore.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module=r"PIL\.")
            self._users += 1
            if Image.MAX_IMAGE_PIXELS is not None:
                Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, pixels)
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._restore.close()


_pillow = _PillowSettings()


def _too_large(max_megapixels: float) -> InputError:
    return InputError(f"it is over the limit of {max_megapixels:g} megapixels, which --max-megapixels raises")


def check_size(width: int, height: int, max_megapixels: float) -> None:
    """Refuse a picture with no pixels or too many."""
    if not width * height:
        raise InputError("it has no pixels")
    if width * height > real_number("max_megapixels", max_megapixels, low=0) * 1e6:
        raise _too_large(max_megapixels)


@contextmanager
def naming_faults(name: str) -> Iterator[None]:
    """Turn whatever goes wrong in decoding into an `InputError` that names the picture."""
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(
            f"Cannot read {name}: it is empty, damaged or not a {PICTURE_FORMATS} picture."
        ) from error
    except MemoryError as error:
        raise InputError(f"Cannot read {name}: there is not enough memory.") from error
    except Exception as error:  # damaged files make Pillow's decoders raise errors of many kinds
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"Cannot read {name}: {cause.rstrip('.')}.") from error


@contextmanager
def open_picture(
    file: StrPath | Source | IO[bytes], max_megapixels: float = MAX_MEGAPIXELS
) -> Iterator[Image.Image]:
    """Yield a picture of which only the header has been read, as `naming_faults` guards it."""
    if isinstance(file, str | os.PathLike):
        file = Source(os.fspath(file), os.fspath(file))
    limit = int(real_number("max_megapixels", max_megapixels, low=0) * 1e6)
    with naming_faults(file.name if isinstance(file, Source) else "the picture"), ExitStack() as stack:
        stream = stack.enter_context(file.open()) if isinstance(file, Source) else file
        stack.enter_context(_pillow.allowing(limit))
        try:
            image = Image.open(stream, formats=_FORMATS)
        except Image.DecompressionBombError as error:
            raise _too_large(max_megapixels) from error
        check_size(*image.size, max_megapixels)
        yield image
