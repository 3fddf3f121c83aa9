"""Zip archives as different programs write them, whole and damaged."""

import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support import models
from tests.support.product import refusal, run

VALUES = np.arange(6, dtype=np.float32).reshape(2, 3) + 0.5


def save(name="x", method=zipfile.ZIP_STORED):
    array = io.BytesIO()
    np.save(array, VALUES)
    with zipfile.ZipFile("given.npz", "w", method) as archive:
        archive.writestr(f"{name}.npy", array.getvalue())
    return Path("given.npz")


def assert_read():
    run(models.identity("f32", "2,3"), "-i", "@given.npz", "--dump", "seen.npy")
    np.testing.assert_array_equal(np.load("seen.npy"), VALUES, strict=True)


def complaint():
    return refusal(models.identity("f32", "2,3"), "-i", "@given.npz")


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_each_compression(method):
    save(method=method)
    assert_read()


def test_the_records_of_an_archive_of_gigabytes(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)
    assert b"PK\x06\x06" in save().read_bytes()
    assert_read()


def test_one_changed_value_fails_the_checksum():
    path = save()
    path.write_bytes(path.read_bytes().replace(VALUES.tobytes(), VALUES[::-1].tobytes()))
    assert "'x.npy' is damaged" in complaint()


def test_an_encrypted_entry_is_named():
    path = save()
    data = bytearray(path.read_bytes())
    data[6] |= 1
    data[data.index(b"PK\x01\x02") + 8] |= 1
    path.write_bytes(data)
    assert "cannot read 'x.npy'" in complaint()


def test_too_many_entries():
    with zipfile.ZipFile("given.npz", "w") as archive:
        for index in range(100_001):
            archive.writestr(str(index), "")
    assert "entries in an archive" in complaint()


def test_a_name_outside_ascii_is_read_and_written_in_any_locale():
    model = onnx.load(models.identity("f32", "2,3"))
    model.graph.input[0].name = model.graph.node[0].input[0] = "入力"
    model.graph.output[0].name = model.graph.node[-1].output[0] = "résultat"
    onnx.save(model, "named.onnx")
    save("入力")
    run("named.onnx", "-i", "@given.npz", "--dump", "seen.npz", env={"LC_ALL": "C"})
    np.testing.assert_array_equal(np.load("seen.npz")["résultat"], VALUES, strict=True)
    with zipfile.ZipFile("seen.npz") as archive:
        assert (archive.testzip(), archive.comment) == (None, b"written by nnlap")


def test_a_dumped_archive_can_be_read_from_its_front():
    """Readers such as cnpy take each member's size from the header before it."""
    run(models.difference(), "--dump", "out.npz")
    data = Path("out.npz").read_bytes()
    with zipfile.ZipFile("out.npz") as archive:
        assert archive.testzip() is None
        assert len(archive.infolist()) > 1
        for member in archive.infolist():
            header = struct.unpack_from("<6xH6xIII", data, member.header_offset)
            assert header == (0x800, member.CRC, member.file_size, member.file_size)
