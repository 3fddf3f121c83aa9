"""Tensors as users save them, and as nnlap saves them for users."""

from pathlib import Path

import h5py
import numpy as np
import onnx
import pytest

from examples.tflite_writer import TfliteWriter
from tests.support import models
from tests.support.product import refusal, run

VALUES = np.arange(6, dtype=np.float32).reshape(2, 3) + 0.5
NUMERIC = ["f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]


def received(given, element="f32", shape="2,3"):
    """What the model saw."""
    run(models.identity(element, shape), "-i", given, "--dump", "seen.npy")
    return np.load("seen.npy")


def save_hdf5(name, array, path="value/0", **options):
    with h5py.File(name, "w") as file:
        file.create_dataset(path, data=array, **options)


def save_version_2(name):
    with Path(name).open("wb") as file:
        np.lib.format.write_array(file, VALUES, version=(2, 0))


SAVERS = {
    "plain.npy": lambda name: np.save(name, VALUES),
    "fortran.npy": lambda name: np.save(name, np.asfortranarray(VALUES)),
    "big_endian.npy": lambda name: np.save(name, np.asfortranarray(VALUES.astype(">f4"))),
    "version_2.npy": save_version_2,
    "double.npy": lambda name: np.save(name, VALUES.astype(float)),
    "unnamed.npz": lambda name: np.savez(name, VALUES),
    "compressed.npz": lambda name: np.savez_compressed(name, x=VALUES),
    "one.h5": lambda name: save_hdf5(name, VALUES),
    "big_endian.h5": lambda name: save_hdf5(name, VALUES.astype(">f4")),
    "compressed.hdf5": lambda name: save_hdf5(name, VALUES, "x", compression="gzip"),
    "raw.pb": lambda name: onnx.save_tensor(onnx.numpy_helper.from_array(VALUES), name),
    "typed.pb": lambda name: onnx.save_tensor(
        onnx.helper.make_tensor("x", 1, [2, 3], VALUES.flat), name
    ),
    "raw.bin": lambda name: VALUES.tofile(name),
    "with space é.NPY": lambda name: np.save("plain.npy", VALUES) or Path("plain.npy").rename(name),
    "notepad.txt": lambda name: Path(name).write_bytes(
        b"\xef\xbb\xbf# one input\r\n2x3xf32=0.5 1.5 2.5 3.5 4.5 5.5\r\n\r\n"
    ),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_way_of_saving_reads_the_same(name):
    SAVERS[name](name)
    np.testing.assert_array_equal(received(f"@{name}"), VALUES, strict=True)


@pytest.mark.parametrize("name", [name for name in SAVERS if not name.endswith("txt")])
def test_a_truncated_file_is_refused_by_name(name):
    SAVERS[name](name)
    Path(name).write_bytes(Path(name).read_bytes()[:-5])
    assert name in refusal(models.identity(), "-i", f"@{name}")


@pytest.mark.parametrize("element", [*NUMERIC, "bool", "string"])
def test_every_type_goes_through_numpy_hdf5_and_onnx(element):
    if element == "string":
        values = np.array(["", "a b", "naïve ☃"])
    elif element == "bool":
        values = np.array([True, False, True])
    else:
        dtype = np.dtype(f"{element[0]}{int(element[1:]) // 8}")
        limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
        values = np.array([limits.min, 1, limits.max], dtype)
    np.save("in.npy", values)
    model = models.identity(element, "3")
    files = ["out.npy", "out.npz", "out.h5", "out.txt", "y=out.pb"]
    run(model, "-i", "@in.npy", *(word for file in files for word in ("--dump", file)))

    np.testing.assert_array_equal(np.load("out.npy"), values, strict=True)
    np.testing.assert_array_equal(np.load("out.npz")["y"], values, strict=True)
    assert onnx.numpy_helper.to_array(onnx.load_tensor("out.pb")).tolist() == values.tolist()
    with h5py.File("out.h5") as file:
        stored = file["value/0"].asstr() if element == "string" else file["value/0"]
        assert stored[...].tolist() == values.tolist()
    for file in ["out.h5", "out.txt", "out.pb"]:
        again = run(model, "-i", f"x=@{file}", "--expect", f"@{file}", "--dump", "again.npy")
        assert again["expect"]["status"] == "pass"
        np.testing.assert_array_equal(np.load("again.npy"), values, strict=True)


def test_bf16_is_saved_as_f32_and_read_back():
    assert received("1 3.140625 -2", "bf16", "3").tolist() == [1, 3.140625, -2]
    Path("seen.npy").rename("in.npy")
    assert received("@in.npy", "bf16", "3").tolist() == [1, 3.140625, -2]


@pytest.mark.parametrize(
    ("literal", "element", "shape", "values"),
    [
        ("2x2xi32=[[1 2][3 4]]", "i32", "2,2", [[1, 2], [3, 4]]),
        ("2x2xi32=1,2,3,4", "i32", "2,2", [[1, 2], [3, 4]]),
        ("x=[[1, 2], [3, 4]]", "i32", "2,2", [[1, 2], [3, 4]]),
        ("0=2xsi8=-128 127", "i8", "2", [-128, 127]),
        ("2xui8=0 255", "u8", "2", [0, 255]),
        ("2xf32=7", "f32", "2", [7, 7]),
        ("2xf32", "f32", "2", [0, 0]),
        ("f32=-1.5e1", "f32", "", -15),
        ("2xi1=1 0", "bool", "2", [True, False]),
        ('2xstring="a, b" c', "string", "2", ["a, b", "c"]),
        ("3xf32=1 2 3", "f32", "n", [1, 2, 3]),
    ],
)
def test_literals(literal, element, shape, values):
    assert received(literal, element, shape).tolist() == values


def test_a_literal_can_name_a_raw_file():
    VALUES.tofile("raw.data")
    np.testing.assert_array_equal(received("2x3xf32=@raw.data"), VALUES)


@pytest.mark.parametrize(
    ("literal", "named"),
    [
        ("2xi32=1.9 2", "'1.9' is not a value of i32"),
        ("2xi32=1 3000000000", "'3000000000' is not a value of i32"),
        ("2xi32=1 2 3", "it needs 2 values (2), but got 3"),
        ("3xi32=1 2 3", "it needs shape 2, but got 3"),
        ("2xf32=1 2", "it needs type i32, but got f32"),
        ("2xi32=1 two", "'two' is not a value of i32"),
    ],
)
def test_a_bad_literal_names_the_input_and_the_fault(literal, named):
    assert f"input 'x': {named}" in refusal(models.identity("i32", "2"), "-i", literal)


def test_wide_numbers_are_narrowed_with_a_notice_unless_that_loses_them():
    np.save("fits.npy", np.array([1, -2]))
    assert "i64" in run(models.identity("i32", "2"), "-i", "@fits.npy")["notes"][0]
    np.save("large.npy", np.array([1, 1 << 40]))
    assert str(1 << 40) in refusal(models.identity("i32", "2"), "-i", "@large.npy")
    np.save("huge.npy", np.array([1, 1e300]))
    assert "1e+300" in refusal(models.identity("f32", "2"), "-i", "@huge.npy")


def test_a_wrong_shape_says_what_is_needed_and_what_was_given():
    np.save("in.npy", VALUES.T)
    message = refusal(models.identity(), "-i", "@in.npy")
    assert all(word in message for word in ["in.npy", "input 'x'", "2x3", "3x2"])


def test_a_forgotten_at_sign_gets_a_hint():
    np.save("in.npy", VALUES)
    assert "write @in.npy" in refusal(models.identity(), "-i", "in.npy")


def test_a_pickle_is_never_opened():
    np.save("in.npy", np.array([{"a": 1}], object))
    assert "object" in refusal(models.identity(), "-i", "@in.npy")


def test_a_bundle_goes_by_name_then_by_position():
    a, b = np.array([5, 7], np.float32), np.array([1, 2], np.float32)
    np.savez("named.npz", b=b, a=a)
    np.savez("ordered.npz", a, b)
    for file in ("named.npz", "ordered.npz"):
        run(models.difference(), "-i", f"@{file}", "--expect", "d=4 5")
    np.savez("wrong.npz", a=a, c=b)
    assert "'c'" in refusal(models.difference(), "-i", "@wrong.npz")
    assert "2 inputs" in refusal(models.difference(), *["-i", "1 2"] * 3)


def test_an_input_that_is_left_out_is_generated():
    sources = [entry["source"] for entry in run(models.difference(), "-i", "b=1 2")["inputs"]]
    assert sources == ["generated", "literal"]


def test_one_file_cannot_take_two_outputs():
    assert ".npz" in refusal(models.difference(), "--dump", "out.npy")


def test_a_dump_that_fails_keeps_the_timing():
    result = run(models.identity("string", "1"), "--dump", "out.bin", status=2)
    assert result["latency_ms"]["n"] == 12
    assert result["warnings"][-1]["code"] == "dump_failed"


@pytest.mark.parametrize(
    ("names", "difference"),
    [("ba", 4), ("bz", 4), (["", "a"], 4), ("xy", -4), ("10", -4), ("bb", -4)],
)
def test_a_data_set_goes_by_its_names_where_they_are_the_ports(names, difference):
    def save(file, name, value):
        onnx.save_tensor(onnx.numpy_helper.from_array(np.float32([value] * 2), name), f"set/{file}")

    Path("set").mkdir()
    save("input_0.pb", names[0], 1)
    save("input_1.pb", names[1], 5)
    save("output_0.pb", "s", 6)
    save("output_1.pb", "d", difference)
    run(models.difference(), "-i", "@set", "--expect", "@set")


def test_a_tensors_name_works_beside_the_signatures():
    writer = TfliteWriter()
    x = writer.tensor([-1, 2], name="x")
    writer.end_graph([x], [writer.operator("NEG", [x], writer.tensor([-1, 2], name="y"))], "main")
    first, last = writer.model.subgraphs[0].tensors
    first.name, last.name = "main_x:0", "Call:0"
    np.savez("in.npz", **{"main_x:0": np.float32([[1, 2], [3, 4]])})
    arguments = ["--shape", "main_x:0=2x2", "-i", "@in.npz", "--expect", "Call:0=-1 -2 -3 -4"]
    result = run(models.save(writer), *arguments, "--dump", "Call:0=out.npy")
    assert result["inputs"][0]["name"] == "x"
    assert np.load("out.npy").tolist() == [[-1, -2], [-3, -4]]
