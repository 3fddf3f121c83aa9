#include "core/cutting/gathering.h"

#include <algorithm>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/model/tflite/external_buffers.h"
#include "core/model/weights.h"
#include "core/plan/litert_interpreter.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

bool takes_weights_inside(const Model& model) {
  return traits_of(model.format).weight_files == WeightFiles::kNamedForHome;
}

fs::path place_in(const fs::path& folder, const Model& model, const MappedFile& file) {
  return folder / fs::absolute(file.path())
                      .lexically_relative(fs::absolute(model.file.path()).parent_path());
}

}  // namespace

bool is_scattered(const Model& model) {
  return !model.weight_files.empty() && (takes_weights_inside(model) || has_linked_weights(model));
}

bool must_gather(const Model& model, const EngineFacts& engine, const BackendSpec& backend) {
  const bool is_at_home = std::ranges::count(engine.home_formats, name_of(model.format)) != 0 &&
                          backend.library.empty() && !is_interpreter(backend);
  return !is_at_home && is_scattered(model);
}

fs::path gather(const Model& model, const fs::path& folder) {
  fs::path path = place_in(folder, model, model.file);
  if (takes_weights_inside(model)) path.replace_extension(traits_of(model.format).extension);
  if (exists(path)) return path;
  create_directories(folder);
  if (takes_weights_inside(model)) {
    replace_file(path, tflite::with_buffers_inside(model));
    return path;
  }
  // A hard link would be quicker, but ONNX's own library then refuses the user's file too.
  for (const MappedFile& weights : model.weight_files) {
    const fs::path copy = place_in(folder, model, weights);
    create_directories(copy.parent_path());
    replace_file(copy, as_text(weights.bytes()));
  }
  replace_file(path, as_text(model.file.bytes()));
  return path;
}

void gather(const Model& model, const fs::path& folder, Segment& segment) {
  segment.path = gather(model, folder);
  segment.side_files.clear();
  if (takes_weights_inside(model)) return;
  for (const MappedFile& weights : model.weight_files)
    segment.side_files.push_back(place_in(folder, model, weights));
}

fs::path side_file_name(const Segment& segment, const fs::path& side, const fs::path& copy) {
  if (traits_named(segment.format).weight_files == WeightFiles::kNamesake)
    return copy.filename().replace_extension(side.extension());
  return side.lexically_relative(fs::path(segment.path).parent_path());
}

}  // namespace nnlap
