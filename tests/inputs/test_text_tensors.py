"""Tensors in .csv, .tsv and .json files, and text that must not pass for raw numbers."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support import models
from tests.support.product import refusal, run

VALUES = np.float32([[1.5, -2, 3], [4, 5, 6.25]])
PLAIN = "1.5,-2,3\n4,5,6.25\n"


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return f"@{name}"


def samples_seen(given, element="f32", shape="2,3", model=None):
    run(model or models.identity(element, shape), "-i", given, "--dump-inputs", "seen/")
    files = sorted(Path("seen").iterdir())
    return [{name: array.tolist() for name, array in np.load(file).items()} for file in files]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("flat.csv", "1.5, -2, 3, 4, 5, 6.25"),
        ("column.csv", "1.5\n-2\n3\n4\n5\n6.25\n"),
        ("excel.CSV", "\ufeff" + PLAIN.replace("\n", ",,\r\n") + ",,,,\r\n"),
        ("unicode.tsv", PLAIN.replace(",", "\t").encode("utf-16")),
        ("titled.csv", 'Größe; export\n\na,b,"c, d"\n"1.5","-2","3"\n4,5,6.25'.encode("cp1252")),
        ("german.csv", "sep=;\na;b;c\n1,5;\u22122;3\n4;5;6,25\n"),
        ("quoted.csv", '"1,5",-2,3\r4,5,"6,25"\r'),
        ("pandas.csv", ",0,1,2\n0,1.5,-2.0,3.0\n1,4.0,5.0,6.25\n"),
        ("series.csv", "0\n1.5\n-2.0\n3.0\n4.0\n5.0\n6.25\n"),
        ("resaved.csv", ",Unnamed: 0,a,b,c\n0,0,1.5,-2,3\n1,1,4,5,6.25\n"),
        ("unnamed.csv", "Unnamed: 0,0,1,2\n0,1.5,-2,3\n1,4,5,6.25\n"),
        ("r.csv", '"a","b","c"\n"1",1.5,-2,3\n"2",4,5,6.25\n'),
        ("r_names.csv", '"a" "b" "c"\n"one car" 1.5 -2 3\n"other" 4 5 6.25\n'),
        ("r_subset.csv", '"a","b","c"\n"7",1.5,-2,3\n"4",4,5,6.25\n'),
        ("savetxt.csv", "# 2 rows\n1.5e+00 -2e+00  3\n4 5 6.25\n# end 1,2\n"),
        ("nested.json", json.dumps(VALUES.tolist(), indent=2).encode("utf-16")),
        ("flat.json", "[1.5, -2, 3, 4, 5, 6.25]"),
        ("served.json", json.dumps({"inputs": {"x": VALUES.tolist()}})),
        ("powershell.txt", "2x3xf32=1.5 -2 3 4 5 6.25\r\n".encode("utf-16")),
    ],
    ids=lambda value: value if str(value).count(".") == 1 else "",
)
def test_every_way_of_writing_reads_the_same(name, text):
    assert samples_seen(write(name, text)) == [{"x": VALUES.tolist()}]


@pytest.mark.parametrize(
    ("text", "shape", "samples"),
    [
        ("1,2,3,4\n", "n", [[1, 2, 3, 4]]),
        (PLAIN, "n,3", [VALUES.tolist()]),
        (PLAIN, "1,6", [[VALUES.ravel().tolist()]]),
        (PLAIN, "n,1,h,w", [[[VALUES.tolist()]]]),
        (PLAIN, "1,3", [[row] for row in VALUES.tolist()]),
        ("7,8,9\n5,,\n", "batch,length", [[[7, 8, 9]], [[5]]]),
        ("0,1\n2,3\n", "2", [[0, 1], [2, 3]]),
        ("0\n1\n2\n3\n", "n", [[0, 1, 2, 3]]),
        ("0\n0.5\n1\n", "n", [[0, 0.5, 1]]),
        ("0\n1.5\n2.5\n", "3", [[0, 1.5, 2.5]]),
        ("value\n0\n1.5\n", "n", [[0, 1.5]]),
        ("a,b\n0,1\n2.5,3\n", "2", [[0, 1], [2.5, 3]]),
        ("title\n1,2.5\n2,3.5\n", "2,2", [[[1, 2.5], [2, 3.5]]]),
    ],
)
def test_rows_are_one_tensor_where_they_fit_and_otherwise_samples(text, shape, samples):
    assert samples_seen(write("in.csv", text), shape=shape) == [{"x": x} for x in samples]


def test_integers_keep_every_digit_and_strings_stay_text():
    for given in (write("a.csv", "9007199254740993"), write("a.json", "9007199254740993")):
        assert samples_seen(given, "i64", "1") == [{"x": [2**53 + 1]}]
    given = write("words.csv", 'id,x\n1,007\n2,"a, ""b""; é"\n')
    assert samples_seen(given, "string", "n") == [{"x": ["007", 'a, "b"; é']}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("columns.csv", "b,label,a\n1,cat,5\n2,dog,7\n"),
        ("r.csv", '"b","a"\n"1",1,5\n"2",2,7\n'),
        ("object.json", '{"b": [1, 2], "a": [5, 7]}'),
        ("records.json", '[{"b": [1, 2], "a": [5, 7]}]'),
    ],
)
def test_headings_and_keys_name_the_inputs(name, text):
    seen = samples_seen(write(name, text), model=models.difference())
    assert seen == [{"a": [5, 7], "b": [1, 2]}]


@pytest.mark.parametrize("dimensions", [[], ["--dim", "n=1"]])
def test_expected_rows_go_with_the_given_rows(dimensions):
    arguments = [models.identity(shape="n,3"), *dimensions, "-i", write("in.csv", PLAIN)]
    run(*arguments, "--expect", "@in.csv")
    run(*arguments, "--expect", write("out.csv", PLAIN.replace("6.25", "7")), status=1)


@pytest.mark.parametrize(
    ("name", "text", "shape", "named"),
    [
        ("a.csv", "1,2\n3,4\n5,6\n", "2,3", "transpose"),
        ("a.csv", "1,2,3,4\n5,6,7,8\n", "n,2", "needs shape <n>x2, but got 2x4"),
        ("a.csv", "1,2,3\n4,,6\n", "2,3", "line 2: a cell is empty"),
        ("a.csv", "1,2,3\n4,5\n", "3", "line 2: "),
        ("a.csv", "NA\n1\n2\n", "n", "line 1: 'NA' is not a value"),
        ("a.csv", '"1,234","5,678"\n', "2", "may be decimal, or mark thousands"),
        ("a.csv", "1,5\n2,25\n3\n", "n", "or one with a decimal comma"),
        ("a.csv", "0,1,2\n0.5,1.5,2.5\n", "3", "pandas"),
        ("a.csv", "0\n1.5\n2.5\n", "n", "pandas"),
        ("a.csv", "0\n1.5\n2.5\n", "1", "pandas"),
        ("a.csv", '"a","b"\n"1",1.5,2\n"2",3,4\n', "1,3", "but got 2x2"),
        ("a.csv", '"a","b"\n"7",1.5,2\n"4",3,4\n', "n,m", "row names"),
        ("a.csv", '1,"2\n', "2", "never closed"),
        ("a.csv", "", "n", "no values"),
        ("a.csv", "1," * 5_000_001, "n", "limit of 5000000 values"),
        ("a.json", "[" + "1," * 5_000_001, "n", "limit of 5000000 values"),
        ("a.json", "[1, null]", "2", "no null"),
        ("a.json", "[[[1], [2, 3]]]", "n", "not all of one length"),
        ("a.json", '{"x": [1], "z": [2]}', "1", "no input 'z'"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_wrong_or_ambiguous_is_refused_with_its_cause(name, text, shape, named):
    assert named in refusal(models.identity(shape=shape), "-i", write(name, text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.bin", "1,2,3,4\n"),
        ("a.raw", "0.75"),
        ("a.raw", '{"x": [1]}\n'),
        ("a.dat", "1 2 3".encode("utf-16")),
        ("a.jsonl", '{"x": [1,2]}'),
        ("prompt", "a cat on the mat"),
    ],
)
@pytest.mark.parametrize("element", ["f32", "u8"])
def test_text_is_never_taken_for_raw_numbers(name, text, element):
    assert "this is text" in refusal(models.identity(element, "n"), "-i", write(name, text))


def test_nor_is_it_where_a_literal_names_it():
    given = "2xf32=" + write("a.csv", "1,2,3,4\n")
    assert "this is text" in refusal(models.identity(shape="2"), "-i", given)


@pytest.mark.parametrize(
    ("element", "array"),
    [
        ("u8", np.uint8([53])),
        ("u8", np.full(64, 50, np.uint8)),
        ("u8", np.random.default_rng(0).integers(32, 127, 200, np.uint8)),
        ("u8", np.uint8([66, 77, *range(30)])),
        ("u8", np.uint8([50, 100, 10])),
        ("u8", np.uint8([*range(40, 100), 10, *range(40, 100)])),
        ("i8", np.frombuffer(b"the bytes of a prompt", np.int8)),
        ("f32", np.frombuffer(b"abc?" * 8, np.float32)),
        ("i16", np.int16([-257, 3, 900])),
    ],
)
def test_raw_numbers_that_happen_to_be_printable_are_read(element, array):
    assert samples_seen(write("a.bin", array.tobytes()), element, "n") == [{"x": array.tolist()}]
