#include "device/engine/session.h"

#include <fstream>

#include "core/base/text.h"
#include "core/cutting/sub_model.h"
#include "device/engine/cut_folder.h"
#include "device/engine/decoder.h"

namespace nnlap {

std::unique_ptr<Session> Engine::load_cut(const Segment& segment, const Model& model) {
  CutFolder folder;
  Segment in_file = segment;
  in_file.side_files.clear();  // The cut holds its own weights.
  // Some engines go by the extension.
  in_file.path = folder.path() / fmt::format("cut{}", traits_named(segment.format).extension);
  if (!(std::ofstream(in_file.path) << standalone_file(model, segment) << std::flush))
    throw errno_error(Fault::kEngine, "cannot write " + in_file.path);
  std::unique_ptr<Session> session = load(in_file);
  // The engine may have mapped the file, so the next cut must not be written into it.
  std::filesystem::remove(in_file.path);
  return session;
}

std::unique_ptr<Decoder> Engine::load_decoder(const Segment& segment, const Model& /*model*/) {
  throw usage_error("{} cannot generate from a model in {} format", segment.backend.name(),
                    segment.format);
}

void require_work_taken(const Delegation& delegation) {
  if (delegation.delegated > 0 || delegation.operators == 0) return;
  throw engine_error(
      "{} took none of the model's operators{}", delegation.delegate,
      delegation.causes.empty() ? "" : ": it refused " + join(delegation.causes, "; "))
      .with_hint("the time would have been the CPU's; choose a backend for that with -b");
}

}  // namespace nnlap
