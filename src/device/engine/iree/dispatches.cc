#include "device/engine/iree/dispatches.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "device/engine/kernel_table.h"

namespace nnlap::iree {
namespace {

// A name such as "main$async_dispatch_1_conv_32x112x112x3x3x3_f32" gives a kind and its loops'
// sizes.
Kernel kernel_named(const std::string& name) {
  const auto words =
      tokens(std::string_view(name).substr(std::min(name.find("dispatch_"), name.size())), "_");
  std::vector<std::string> kind;
  std::size_t next = 2;
  for (; next < words.size() &&
         words[next].find_first_not_of("0123456789xD") != std::string_view::npos;
       ++next) {
    kind.emplace_back(words[next]);
  }
  Kernel kernel{name, kind.empty() ? "dispatch" : join(kind, "_"), name};
  const bool multiplies = contains(kernel.type, "conv") || contains(kernel.type, "mat") ||
                          contains(kernel.type, "mmt4d");
  if (multiplies && next < words.size()) {
    double work = 1;  // A size that is not known, "D", leaves none.
    for (const std::string_view size : tokens(words[next], "x"))
      work *= parse_real(size).value_or(0);
    if (work > 0) kernel.multiply_accumulates = work;
  }
  return kernel;
}

}  // namespace

std::string save_input(const TensorView& tensor, const std::string& path) {
  replace_file(path, as_text(tensor.bytes));
  std::string type(tensor.type == ElementType::kBool ? "i1" : name_of(tensor.type));
  if (type.starts_with('u')) type.front() = 'i';
  return fmt::format("--input={}{}=@{}",
                     tensor.shape.empty() ? "" : format_shape(tensor.shape) + "x", type, path);
}

KernelProfile parse_dispatches(std::string_view text) {
  KernelProfile profile{.source = KernelProfile::Source::kOwnProgram, .resolution = 1};
  KernelTable kernels(profile);
  for (const std::string_view line : tokens(text, "\n")) {
    const auto words = tokens(line);
    const std::string name(words.at(0));
    const Nanoseconds start = parse_integer(words.at(1)).value_or(0);
    const Nanoseconds duration = parse_integer(words.at(2)).value_or(0);
    if (name == "run") {
      profile.runs.push_back({start, duration});
    } else {
      // Dispatches that do the same work share a name.
      const std::size_t kernel =
          kernels.index_of(fmt::format("{} {}", profile.runs.back().calls.size(), name),
                           [&] { return kernel_named(name); });
      profile.runs.back().calls.push_back({kernel, start, duration});
    }
  }
  return profile;
}

}  // namespace nnlap::iree
