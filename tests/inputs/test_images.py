import numpy as np
import pytest
from PIL import Image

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
