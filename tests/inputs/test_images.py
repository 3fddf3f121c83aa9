from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.support import models
from tests.support.product import refusal, run

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 6, 3), np.uint8)


def received(file, *flags, element="f32", shape="1,5,6,3"):
    run(models.identity(element, shape), "-i", f"@{file}", *flags, "--dump", "seen.npy")
    return np.load("seen.npy")[0]


@pytest.fixture(autouse=True)
def photo(own_folder):
    Image.fromarray(PIXELS).save("photo.png")


def test_floats_run_from_0_to_1_and_bytes_stay_bytes():
    np.testing.assert_allclose(received("photo.png"), PIXELS / 255, atol=1e-6)
    np.testing.assert_array_equal(received("photo.png", element="u8"), PIXELS)


def test_the_layout_follows_the_shape():
    seen = received("photo.png", element="u8", shape="1,3,5,6")
    np.testing.assert_array_equal(seen, PIXELS.transpose(2, 0, 1))


def test_mean_scale_and_channel_order():
    seen = received("photo.png", "--image-mean", "1,2,3", "--image-scale", "1/127.5", "--image-bgr")
    np.testing.assert_allclose(seen, (PIXELS[..., ::-1] - np.array([1.0, 2, 3])) / 127.5, atol=1e-6)


def test_a_jpeg_is_resized():
    ramp = np.linspace(0, 255, 96).astype(np.uint8)
    image = Image.fromarray(np.broadcast_to(ramp[None, :, None], (64, 96, 3)))
    image.save("large.jpg", quality=95)
    expected = np.array(image.resize((6, 5), Image.Resampling.BILINEAR)).astype(int)
    np.testing.assert_allclose(received("large.jpg", element="u8").astype(int), expected, atol=8)


def test_a_phone_photo_is_turned_upright():
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[:16, :24] = 255
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(upright)).save("phone.jpg", exif=exif, quality=100)
    seen = received("phone.jpg", element="u8", shape="1,32,48,3")
    np.testing.assert_allclose(seen.astype(int), upright, atol=8)


def test_an_image_sets_a_free_size():
    assert received("photo.png", shape="1,h,w,3").shape == (5, 6, 3)


def test_an_unclear_layout_asks_for_the_flag():
    model = models.identity(shape="1,3,5,3")
    assert "--image-layout" in refusal(model, "-i", "@photo.png")
    assert run(model, "-i", "@photo.png", "--image-layout", "nchw")["status"] == "ok"


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.webp", "WEBP"), ("a.bmp", "BMP"), ("a.gif", "GIF"), ("a.jpg", "WEBP"), ("a.bin", "PNG")],
)
def test_each_kind_is_read_whatever_its_name(name, kind):
    Image.fromarray(PIXELS).save(name, kind, lossless=True)
    np.testing.assert_array_equal(received(name, element="u8"), Image.open(name).convert("RGB"))


@pytest.mark.parametrize(("name", "mode"), [("a.png", "RGB"), ("a.pgm", "L")])
@pytest.mark.parametrize("shape", ["1,5,6,3", "1,5,6,1"])
def test_a_pnm_reads_as_its_png_does(name, mode, shape):
    Image.fromarray(PIXELS).convert(mode).save(name, "PPM")
    Image.open(name).save("same.png")
    port = {"element": "u8", "shape": shape}
    np.testing.assert_array_equal(received(name, **port), received("same.png", **port))


@pytest.mark.parametrize(("white", "stored"), [(15, "u1"), (1020, ">u2")])
def test_a_pnm_is_scaled_by_its_white(white, stored):
    values = np.array([0, white // 3, white], stored)
    Path("a.pgm").write_bytes(f"P5\r\n# 9 9\n3 1 {white}\n".encode() + values.tobytes())
    assert received("a.pgm", element="u8", shape="1,h,w,1").ravel().tolist() == [0, 85, 255]


def test_grey_does_not_depend_on_the_kind():
    Image.fromarray(PIXELS).save("a.webp", lossless=True)
    grey = {"element": "u8", "shape": "1,5,6,1"}
    np.testing.assert_array_equal(received("a.webp", **grey), received("photo.png", **grey))


@pytest.mark.parametrize("extension", ["png", "webp"])
def test_every_orientation_is_honoured(extension):
    Path("turned").mkdir()
    exif = Image.Exif()
    for tag in range(1, 9):
        exif[0x112] = tag
        Image.fromarray(PIXELS).save(f"turned/{tag}.{extension}", exif=exif, lossless=True)
    run(models.identity("u8", "1,h,w,3"), "-i", "@turned", "--dump-inputs", "seen/")
    for tag in range(1, 9):
        upright = ImageOps.exif_transpose(Image.open(f"turned/{tag}.{extension}"))
        np.testing.assert_array_equal(np.load(f"seen/sample_{tag - 1}.npz")["x"][0], upright)


def test_a_folder_may_mix_kinds_and_none_is_skipped():
    Path("photos").mkdir()
    for name, kind in {"a.png": "PNG", "b.jfif": "JPEG", "c.webp": "WEBP", "d.bmp": "BMP"}.items():
        Image.fromarray(PIXELS).save(f"photos/{name}", kind)
    model = models.identity("u8", "1,5,6,3")
    run(model, "-i", "@photos", "--dump-inputs", "seen/")
    assert len(list(Path("seen").iterdir())) == 4
    Image.fromarray(PIXELS).save("photos/e.tif")
    assert "e.tif: input 'x': this is a TIFF image" in refusal(model, "-i", "@photos")


@pytest.mark.parametrize("kind", ["TIFF", "AVIF", "PNG"])
def test_an_image_is_never_taken_for_raw_numbers(kind):
    Image.fromarray(PIXELS).save("a.raw", kind)
    given = f"{Path('a.raw').stat().st_size}xu8=@a.raw"
    assert f"{kind} image" in refusal(models.identity("u8", "n"), "-i", given)


@pytest.mark.parametrize("name", ["a.webp", "a.bmp", "a.gif", "a.ppm"])
def test_an_image_that_is_cut_short_is_refused(name):
    Image.fromarray(PIXELS).save(name)
    Path(name).write_bytes(Path(name).read_bytes()[:-12])
    assert "cut short" in refusal(models.identity("u8", "1,5,6,3"), "-i", f"@{name}")


def test_too_many_pixels_are_refused_before_they_are_decoded():
    Path("a.gif").write_bytes(b"GIF89a" + bytes([0, 100, 0, 100, 0, 0, 0]) + b";")
    assert "limit of 250000000 pixels" in refusal(models.identity("u8", "1,5,6,3"), "-i", "@a.gif")
