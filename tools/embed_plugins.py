"""embed_plugins.py OUTPUT [ENGINE VERSION LIBRARY]...

Writes the C++ source that holds these plug-ins, for src/device/engine/plugin.h.
"""

import sys
from pathlib import Path

SOURCE = """#include <array>

#include "device/engine/plugin.h"

// NOLINTBEGIN
std::span<const nnlap::Plugin> nnlap::built_plugins() {{
{images}
  static constexpr std::array<Plugin, {count}> kPlugins{{{rows}}};
  return kPlugins;
}}
// NOLINTEND
"""


def source_of(words: list[str]) -> str:
    images, rows = [], []
    for engine, version, library in zip(words[::3], words[1::3], words[2::3], strict=True):
        numbers = ",".join(map(str, Path(library).read_bytes()))
        images.append(f"  static constexpr unsigned char {engine}_image[] = {{{numbers}}};")
        rows.append(f'Plugin{{"{engine}", "{version}", {engine}_image}}')
    return SOURCE.format(images="\n".join(images), count=len(rows), rows=", ".join(rows))


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(source_of(sys.argv[2:]))
