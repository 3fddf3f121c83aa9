from pathlib import Path

from tools.check_layers import stray_includes


def test_the_check_finds_an_include_against_the_arrows():
    Path("CMakeLists.txt").write_text(
        "nnlap_module(low)\n"
        "nnlap_module(middle USES low LIBRARIES x)\n"
        "nnlap_module(high USES middle)\n"
    )
    for folder, used in [("high", "low"), ("low", "middle")]:
        Path(folder).mkdir()
        Path(folder, "file.cc").write_text(f'#include "{used}/file.h"\n')
    assert stray_includes(Path()) == ["low/file.cc: low may not use middle"]
