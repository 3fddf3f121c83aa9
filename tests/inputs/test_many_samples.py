"""Class folders, and which of many samples the timed runs, the dumps and accuracy take."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import models
from tests.support.product import refusal, run


def write(values_by_name):
    for name, values in values_by_name.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(np.float32(values).tobytes())


def dumped(folder="seen", key="x"):
    count = len(list(Path(folder).iterdir()))
    return [np.load(f"{folder}/sample_{i}.npz")[key].max() for i in range(count)]


def two_classes(folder="in", each=600):
    """The samples count up from 1, in the place of their class."""
    write(
        {
            f"{folder}/{'ab'[i // each]}/{i}.bin": np.eye(2)[i // each] * (i + 1)
            for i in range(2 * each)
        }
    )
    return [models.identity("f32", "1,2"), "-i", f"@{folder}"]


@pytest.mark.parametrize(
    "strays",
    ["README.txt labels.npy .DS_Store __MACOSX/a/0.bin", "val.txt meta.json", "a/mean.npy"],
)
def test_stray_files_do_not_replace_class_folders(strays):
    arguments = two_classes(each=2)
    write({f"in/{name}": [9, 9] for name in strays.split()})
    Path("in/a/loop").symlink_to("..")
    run(*arguments, "--dump-inputs", "seen/")
    assert dumped() == [1, 2, 3, 4]


def test_samples_beside_subfolders_stay_the_samples():
    arguments = two_classes(each=2)
    write({"in/0.bin": [9, 9]})
    run(*arguments, "--dump-inputs", "seen/")
    assert dumped() == [9]


def test_a_thousand_are_drawn_from_all_classes_and_expected_outputs_follow():
    arguments = two_classes()
    write({f"expected/{path.name}": np.fromfile(path, "f4") for path in Path("in").glob("*/*")})
    run(*arguments, "--expect", "@expected")
    for left_out in range(5, 1200, 6):
        Path(f"expected/{left_out}.bin").unlink()
    result = run(*arguments, "--expect", "@expected")
    assert "in: only 1000 of 1200 samples, evenly spread, were timed and checked" in result["notes"]


def test_a_flat_folder_gives_its_first_thousand():
    write({f"in/{i}.bin": [i, i] for i in range(1002)})
    Path("in/1001.bin").write_bytes(b"\0")
    write({f"expected/{i}.bin": [i, i] for i in range(1000)})
    result = run(models.identity("f32", "1,2"), "-i", "@in", "--expect", "@expected")
    assert "in: only the first 1000 of 1002 samples were timed and checked" in result["notes"]


def test_accuracy_reads_all_and_holds_few():
    arguments = [*two_classes(), "--labels", "folders"]
    write({"in/b/1199.bin": [1, 0]})
    result = run(*arguments)
    assert result["accuracy"]["value"] == pytest.approx(1199 / 1200)
    assert any("only 128 of 1200 samples" in note for note in result["notes"])
    Path("in/b/1199.bin").write_bytes(b"\0")
    assert "in/b/1199.bin" in refusal(*arguments)


def test_a_dump_beside_accuracy_has_every_sample():
    run(*two_classes(each=65), "--labels", "folders", "--dump", "seen/")
    assert dumped(key="y") == list(range(1, 131))


def test_several_folders_pair_off_beside_a_generated_input():
    model = models.onnx_model(
        """(float[1,2] a, float[1,2] b, float[1,2] c) => (float[1,2] y)
        { d = Sub(a, b) y = Add(d, c) }"""
    )
    write({f"a/{i}.bin": [4 * i + 2, 4 * i] for i in range(200)})
    write({f"b/{'xy'[i // 100]}/{i}.bin": [4 * i + 4 * (i // 100), 4 * i] for i in range(200)})
    arguments = [model, "-i", "@a", "-i", "@b", "--labels", "folders"]
    accuracy = run(*arguments)["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (1, 200)
    Path("a/7.bin").unlink()
    assert "input 'a' has 199 samples, but another has 200" in refusal(*arguments)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("in/a/0.bin", "overwritten"),
        ("in/a/new.bin", "become a sample"),
        ("in/c/", "class folders"),
    ],
)
def test_a_dump_does_not_change_class_folders(target, cause):
    assert cause in refusal(*two_classes(each=2), "--dump", target)
    assert len(list(Path("in").rglob("*"))) == 6


def test_the_hash_follows_the_content_and_not_the_place():
    def hash_of(folder):
        model = models.identity("f32", "1,2")
        return run(model, "-i", f"@{folder}", "--labels", "folders")["accuracy"]["samples_hash"]

    two_classes("here", each=2)
    two_classes("there", each=2)
    original = hash_of("here")
    assert hash_of("there") == original
    write({"there/b/3.bin": [0, 5]})
    assert hash_of("there") != original
