from pathlib import Path

from tools.check_layers import stray_includes


def test_the_check_finds_an_include_against_the_arrows():
    Path("CMakeLists.txt").write_text(
        "nnlap_module(core/low)\n"
        "nnlap_module(core/middle USES low LIBRARIES x)\n"
        "nnlap_module(host/high USES middle)\n"
    )
    for folder, used in [("host/high", "core/low"), ("core/low/deep", "core/middle")]:
        Path(folder).mkdir(parents=True)
        Path(folder, "file.cc").write_text(f'#include "{used}/file.h"\n')
    assert stray_includes(Path()) == ["core/low/deep/file.cc: core/low may not use core/middle"]
