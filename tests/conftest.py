import uuid

import pytest

import bench  # noqa: F401 (it turns the engines' telemetry off)
from examples.__main__ import write_all
from tests.support.arm64.phone import StrictPhone
from tests.support.devices import Phone, adb_server, ssh_server, wait_for
from tests.support.processes import marked_processes
from tests.support.product import nnlap


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_all(folder)
    return folder


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNLAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NNLAP_LOCK", str(tmp_path.parent / "lock"))


@pytest.fixture
def mark(monkeypatch):
    """Every process that the test starts inherits this, and none may outlive it."""
    value = uuid.uuid4().hex
    monkeypatch.setenv("TEST_MARK", value)
    yield value
    wait_for(lambda: not marked_processes(value))


@pytest.fixture
def phone(tmp_path):
    return Phone(tmp_path / "phone")


@pytest.fixture
def adb(tmp_path, monkeypatch):
    with adb_server(tmp_path) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("ANDROID_SERIAL", raising=False)
        yield server


@pytest.fixture
def plugged_in(adb, phone):
    return adb.plug_in(phone)


@pytest.fixture(scope="session")
def arm64_kit(tmp_path_factory):
    """The folder of a kit that holds nnlap too. Tests that use it join the xdist group "arm64"."""
    cache = tmp_path_factory.mktemp("arm64")
    environment = {"NNLAP_CACHE": str(cache), "NNLAP_KITS": str(cache / "kits")}
    nnlap("kit", "linux-arm64", "--with-nnlap", env=environment)
    return cache / "kits/linux-arm64"


@pytest.fixture
def with_arm64_kit(arm64_kit, monkeypatch):
    monkeypatch.setenv("NNLAP_KITS", str(arm64_kit.parent))


@pytest.fixture
def strict_phone(adb, tmp_path):
    """It is plugged in, so `-d adb` reaches it."""
    phone = StrictPhone(tmp_path / "strict-phone")
    adb.plug_in(phone)
    yield phone
    phone.switch_off()


@pytest.fixture
def board(tmp_path, monkeypatch):
    with ssh_server(tmp_path / "ssh") as environment:
        monkeypatch.setenv("PATH", environment["PATH"])
        yield
