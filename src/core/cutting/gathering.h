#pragma once

#include <filesystem>

#include "core/base/folders.h"
#include "core/model/model.h"
#include "core/plan/engine_facts.h"
#include "core/plan/plan.h"

// A format's home engine finds a model's weight files wherever they are. Other engines and tools
// refuse links, or do not know of such files at all. They get the model gathered in a new folder.
namespace nnlap {

// Whether other engines and tools would fail to read the model's weights.
bool is_scattered(const Model& model);

// Whether this backend would. A library that the user names may be of any release, so it is not
// trusted to.
bool must_gather(const Model& model, const EngineFacts& engine, const BackendSpec& backend);

// Returns the model's path in `folder`. Its weights are inside it, or plain files beside it. What
// an earlier call left there is used again.
std::filesystem::path gather(const Model& model, const std::filesystem::path& folder);

// As above, and points the model's whole segment at the result.
void gather(const Model& model, const std::filesystem::path& folder, Segment& segment);

// The path that one of a segment's side files must have, relative to the folder of a copy of the
// segment's file that is named `copy`.
std::filesystem::path side_file_name(const Segment& segment, const std::filesystem::path& side,
                                     const std::filesystem::path& copy);

}  // namespace nnlap
