#pragma once

#include <filesystem>
#include <string>

#include "host/kit/kit.h"

// The gathering is in Python, since pip does the downloading. Its scripts, with the manifest of
// engines and the pinned versions, are part of this program, so that it needs no source folder.
namespace nnlap {

// A hash of all that a kit of this base is made from. A kit's kit.json has it as `recipe`.
std::string recipe_of(const std::filesystem::path& base);

// Makes a kit in `scratch`, and returns its folder. It has the engines of the `earlier` kit too, if
// there is one. `base` is empty if the request has a source to build one from.
std::filesystem::path gather(const KitRequest& request, const std::filesystem::path& base,
                             const std::filesystem::path& earlier,
                             const std::filesystem::path& scratch, KitObserver& observer);

}  // namespace nnlap
