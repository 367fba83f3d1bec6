import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from mscfast import InputError, load_image
from mscfast.images import as_picture

RGB = np.random.default_rng(0).integers(256, size=(12, 17, 3), dtype=np.uint8)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def saved(pixels, format="PNG", **options):
    stream = BytesIO()
    Image.fromarray(pixels).save(stream, format, **options)
    stream.seek(0)
    return stream


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return BytesIO(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))


@given(
    st.sampled_from(["uint8", "uint16", ">u2", "float16", "float32", "float64"]),
    st.sampled_from(["grey", "one", "rgb", "rgba"]),
    st.sampled_from([np.asarray, np.asfortranarray, lambda array: np.repeat(array, 2, axis=1)[:, ::2]]),
)
def test_arrays_of_any_type_and_layout_give_the_same_pixels(dtype, channels, layout):
    opaque = np.dstack([RGB, np.full(RGB.shape[:2], 255)])
    levels = {"grey": RGB[..., 0], "one": RGB[..., :1], "rgb": RGB, "rgba": opaque}[channels]
    scale = 1 / 255 if "float" in dtype else 1 if dtype == "uint8" else 257
    array = layout((levels.astype(float) * scale).astype(dtype))
    array.flags.writeable = False
    assert np.array_equal(load_image(array), RGB if "rgb" in channels else RGB[..., [0, 0, 0]])


def test_booleans_are_black_and_white():
    assert load_image(np.array([[True, False]])).tolist() == [[[255] * 3, [0] * 3]]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.full((2, 2), 255.0), r"0\.\.1.*255"),
        (np.full((2, 2), np.nan), "NaN"),
        (np.zeros((2, 2), int), "int"),
        (np.zeros((3, 8, 8), np.uint8), r"\(3, 8, 8\)"),
        (np.zeros((0, 2), np.uint8), "no pixels"),
        (None, "shape"),
    ],
)
def test_bad_arrays_are_refused_by_cause(array, cause):
    with pytest.raises(InputError, match=cause):
        load_image(array)


def test_transparency_is_laid_over_white_unless_as_stored():
    alpha = RGB[..., :1]
    rgba = np.dstack([RGB, alpha])
    expected = np.rint(RGB * (alpha / 255) + 255 - alpha)
    for image in (rgba, saved(rgba), saved(rgba, "TIFF"), saved(rgba, "WEBP", lossless=True)):
        assert np.array_equal(load_image(image), expected)
    assert np.array_equal(load_image(saved(rgba), as_stored=True), RGB)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_orientation_is_applied_once(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture = as_picture(saved(RGB, format, exif=exif, lossless=True))
    assert np.array_equal(picture.rgb, np.rot90(RGB, -1))
    assert picture.notes == ("orientation applied",)


def test_another_profile_is_converted_and_noted():
    red_and_blue_exchanged = (
        SRGB.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    )
    picture = as_picture(saved(RGB, icc_profile=red_and_blue_exchanged))
    assert np.abs(picture.rgb.astype(int) - RGB[..., ::-1]).max() <= 1
    assert picture.notes == ("profile converted",)
    assert np.array_equal(load_image(saved(RGB, icc_profile=red_and_blue_exchanged), as_stored=True), RGB)


@pytest.mark.parametrize(("profile", "notes"), [(SRGB, ()), (b"junk", ("unusable profile ignored",))])
def test_srgb_and_unusable_profiles_change_nothing(profile, notes):
    picture = as_picture(saved(RGB, icc_profile=profile))
    assert np.array_equal(picture.rgb, RGB)
    assert picture.notes == notes


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_sixteen_bits_are_scaled_even_as_stored(tmp_path, photometric):
    grey = RGB[..., 0]
    stored = grey if photometric == "minisblack" else 255 - grey
    tifffile.imwrite(tmp_path / "a.tif", stored.astype(np.uint16) * 257, photometric=photometric)
    assert np.array_equal(load_image(tmp_path / "a.tif", as_stored=True)[..., 2], grey)


def test_the_first_frame_of_several_is_read():
    picture = as_picture(saved(RGB, "TIFF", save_all=True, append_images=[Image.new("RGB", (17, 12))]))
    assert np.array_equal(picture.rgb, RGB)
    assert picture.notes == ("first frame",)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM"])
@pytest.mark.parametrize("share", [0, 0.05, 0.6])
def test_truncated_files_are_refused_by_name(tmp_path, format, share):
    whole = saved(np.tile(RGB, (4, 4, 1)), format).read()
    (tmp_path / "cut").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match=r"Cannot read .*cut"):
        load_image(tmp_path / "cut")


@pytest.mark.parametrize("side", [16_000, 60_000])
def test_an_over_limit_picture_is_refused_from_its_header(side):
    limit = Image.MAX_IMAGE_PIXELS
    with pytest.raises(InputError, match="250 megapixels"):
        load_image(png_header(side, side))
    assert limit == Image.MAX_IMAGE_PIXELS


def test_the_limit_is_ours_and_not_pillows(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert np.array_equal(load_image(saved(RGB, "TIFF")), RGB)
    with pytest.raises(InputError, match="limit"):
        load_image(saved(RGB), max_megapixels=1e-4)
