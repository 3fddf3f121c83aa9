"""Heat on the strict phone, which hides its thermal zones and has sensors that lie."""

import pytest

from tests.support.arm64.phone import CELSIUS
from tests.support.models import scaling
from tests.support.product import nnlap, run, warning_codes

pytestmark = [pytest.mark.xdist_group("arm64"), pytest.mark.usefixtures("with_arm64_kit")]

ADB = ["-d", "adb"]


def test_the_temperature_is_that_of_the_one_honest_sensor(strict_phone):
    def temperature():
        (device,) = nnlap("devices", *ADB, "--json", "-").document["devices"]
        return device.get("celsius")

    strict_phone.set_thermal_status(0, celsius=41.5)
    assert temperature() == 41.5
    sustained = nnlap("run", scaling(), *ADB, "--no-check", "--sustained", 1, "--json", "-").result
    assert {window["celsius"] for window in sustained["windows"]} == {41.5}

    strict_phone.set_thermal_status(0, celsius=None)
    assert temperature() is None
    strict_phone.allow_reading_zones()
    assert temperature() == CELSIUS


def test_runs_are_marked_throttled_when_the_thermal_service_says_so(strict_phone):
    def throttled_samples(*status, **details):
        strict_phone.set_thermal_status(*status, **details)
        result = run(scaling(), *ADB, "--no-check")
        assert ("throttled" in warning_codes(result)) == ("throttled_samples" in result)
        return result.get("throttled_samples")

    assert throttled_samples(0) is None
    assert throttled_samples(1) == [[0, 11]]
    assert throttled_samples(0, cooling=2) == [[0, 11]]
    assert throttled_samples(2, cause="socd") is None  # A low battery is not heat.


def test_cold_starts_are_marked_too(strict_phone):
    strict_phone.set_thermal_status(1)
    result = nnlap(
        "run", scaling(), *ADB, "--no-check", "--cold-start", "--runs", 2, "--json", "-"
    ).result
    assert result["throttled_samples"] == [[0, 1]]
