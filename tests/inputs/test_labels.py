"""Labels as people save them. The model repeats one-hot samples, so right labels score 100%."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import models
from tests.support.product import SHARED_MODELS, refusal, run

CLASSES = [2, 0, 1, 1, 2, 0, 0, 2, 1, 2, 1, 0]
WORDS = ["cat", "dog", "sea lion"]
CIFAR = SHARED_MODELS.parent / "data/cifar10"


def one_hot(class_by_name, scores=3):
    for name, label in class_by_name.items():
        path = Path("in", name + ".npy")
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, np.eye(1, scores, label, dtype=np.float32))
    return [models.identity("f32", f"1,{scores}"), "-i", "@in", "--no-check", "--labels"]


def flat(name="s{}"):
    return one_hot({name.format(i): label for i, label in enumerate(CLASSES)})


def rows(form, classes=CLASSES, order=range(12)):
    return "".join(form.format(i=i, n=classes[i], w=WORDS[classes[i] % 3]) + "\n" for i in order)


def shuffled(form):
    return rows(form, order=[5, 11, 0, 3, 8, 1, 10, 2, 7, 4, 9, 6])


def saved(content, path="labels.csv"):
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def assert_all_right(result, count=12):
    accuracy = result["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (1, count)


FRAME = pd.DataFrame({"file": [f"s{i}.npy" for i in range(12)], "label": CLASSES})
FORMS = {
    "one a line": rows("{n}"),
    "on one line": ",".join(map(str, CLASSES)),
    "savetxt": "# class\n" + rows("{n:.18e}"),
    "series": pd.Series(CLASSES).to_csv(),
    "names of classes": "Tier\n" + rows("{w}"),
    "val.txt": shuffled("s{i}.JPEG {n}") + "absent.JPEG 1\n",
    "spaces in the class": shuffled("s{i}.npy {w}"),
    "spaces in the path": shuffled("{n} C:\\My data\\s{i}.npy"),
    "pandas": FRAME.sample(frac=1, random_state=1).astype({"label": float}).to_csv(),
    "R": '"file" "label"\n' + shuffled('"{i}" "s{i}.npy" {n}'),
    "Excel": ("My set;\r\n\r\nKlasse;Bild\r\n" + shuffled('{n},0;"s{i}"\r')).encode("utf-8-sig"),
    "UTF-16": ("Bild\tTier\n" + shuffled("s{i}.npy\t{w}")).encode("utf-16"),
    "more columns": "width,path,class_name,class_id\n" + shuffled("1,./in/s{i}.npy,{w},{n}"),
    "number and name": shuffled("s{i}.npy,{w},{n},val"),
    "repeated rows": rows("s{i}.npy,{n}") + rows("s{i}.npy,{n}.0"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_of_labels_is_read_as_it_was_saved(form):
    assert_all_right(run(*flat(), saved(FORMS[form])))


def test_wrong_labels_are_counted():
    assert run(*flat(), saved("0\n" * 12))["accuracy"]["value"] == pytest.approx(4 / 12)


@pytest.mark.parametrize("header", ["", "label,id\n"])
def test_samples_that_are_named_by_numbers_are_not_mistaken_for_labels(header):
    assert_all_right(run(*flat("{}"), saved(header + shuffled("{n},{i}"))))


def test_an_array_of_labels_among_the_samples_is_not_one():
    arguments = flat()
    np.save("in/answers.npy", np.array(CLASSES, np.uint8)[:, None])
    result = run(*arguments, "in/answers.npy")
    assert_all_right(result)
    assert any("s9.npy before s10.npy" in note for note in result["notes"])


def test_rows_of_a_table_pair_with_labels_in_order():
    np.savetxt("samples.csv", np.eye(3)[CLASSES], delimiter=",")
    labels = saved("id,text,label\n" + rows('{i}7,"a, b",{n}'))
    assert_all_right(run(models.identity("f32", "1,3"), "-i", "@samples.csv", "--labels", labels))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rows("{n}", [label + 1 for label in CLASSES]), "count from 1"),
        (rows("{n}", order=range(11)), "11 labels, but there are 12 samples"),
        (pd.Series(CLASSES).to_csv(index=False), "if its first line is a header"),
        (rows("s{i}.npy,{n}", order=range(1, 12)), "no row for s0.npy"),
        (rows("s{i}.npy,{n}") + "s3,0\n", "lines 4 and 13 give s3.npy different labels"),
        (shuffled("other{i}.png,{n}"), "none of its rows names a sample"),
        (FRAME.label.sample(frac=1, random_state=1).to_csv(), "none of its rows names a sample"),
        (rows("s{i}.npy,{n},1"), "could be the label"),
        ("cat\ndog\nsea lion\n", "names of 3 classes"),
        ("0 cat\n1 dog\n2 sea lion\n", "names of 3 classes"),
        (rows("{w}").replace("dog", "cat"), "2 names"),
        (rows("{n}").replace("2", "1.5", 1), "line 1: the label '1.5'"),
        (rows("s{i}.npy,{n}").replace("s1.npy,0", "s1.npy,"), "line 2 has no label"),
        (str(CLASSES), "JSON"),
    ],
    ids=range(14),
)
def test_labels_in_doubt_are_refused_with_the_cause(text, cause):
    assert cause in refusal(*flat(), saved(text))


def test_a_name_goes_with_its_own_folder():
    arguments = one_hot({"a/7": 2, "b/7": 1})
    assert_all_right(run(*arguments, saved("c/7.npy,0\nb/7.npy,1\nset/a/7.npy,2\n")), 2)
    assert "several samples are named '7.npy'" in refusal(*arguments, saved("7.npy,1\n"))


@pytest.mark.parametrize(
    ("folders", "empty", "scores"),
    [
        ({"ant": 1, "Zebra": 0, "bee/deeper": 2}, "__MACOSX .git", 3),
        ({"ant": 0, "cow": 2}, "bee", 3),
        ({"ant": 0, "cow": 1}, "bee", 2),
        ({"2": 2, "10": 10}, "", 11),
        ({"1": 0, "2": 1, "3": 2}, "", 3),
        ({"0": 1, "999": 1000}, "", 1001),
        ({"n000": 1, "n999": 1000}, " ".join(f"n{i:03}" for i in range(1, 999)), 1001),
    ],
    ids=["code points", "empty class", "stray", "numbers", "from 1", "background", "synsets"],
)
def test_folders_give_the_classes(folders, empty, scores):
    arguments = one_hot({f"{name}/s": label for name, label in folders.items()}, scores)
    for name in empty.split():
        Path("in", name).mkdir()
    assert_all_right(run(*arguments, "folders"), len(folders))


def test_one_score_has_two_classes():
    arguments = one_hot({"no/s": 1, "yes/s": 0}, 1)
    np.save("in/no/s.npy", np.float32([[-3]]))
    assert_all_right(run(*arguments, "folders"), 2)


@pytest.mark.parametrize(
    ("names", "scores", "cause"),
    [
        ("ant/s bee/s", 3, "2 folders, 'ant' to 'bee', but the model has 3 classes"),
        (" ".join(f"{i}/s" for i in range(1, 11)), 10, "count from 1"),
        ("train/ant/s val/ant/s", 2, "parts of a dataset"),
        ("Ant/s ant/s", 2, "one class or two"),
        ("s t", 2, "not in a class's folder"),
    ],
)
def test_folders_in_doubt_are_refused(names, scores, cause):
    assert cause in refusal(*one_hot(dict.fromkeys(names.split(), 0), scores), "folders")


@pytest.mark.published
@pytest.mark.skipif(not CIFAR.exists(), reason="needs ../shared/data")
@pytest.mark.parametrize(("kind", "right"), [("float", 451), ("int8", 450)])
def test_cifar_scores_as_it_does_in_python(kind, right):
    names = sorted(path.relative_to(CIFAR) for path in CIFAR.glob("*/*.png"))
    table = "".join(f"{name},{name.parent}\n" for name in reversed(names))
    model = SHARED_MODELS / f"tflite/mlperf_tiny_resnet8_{kind}.tflite"
    for labels in ("folders", saved(table)):
        result = run(model, "-i", f"@{CIFAR}", "--image-scale", 1, "--no-check", "--labels", labels)
        assert result["accuracy"]["value"] == pytest.approx(right / 600)
