#include "inputs/dump.h"

#include <algorithm>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "model/onnx/tensor_proto.h"
#include "tensor_files/hdf5.h"
#include "tensor_files/literal.h"
#include "tensor_files/npy.h"
#include "tensor_files/proto.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

bool is_any_of(const std::string& extension, std::string_view list) {
  return std::ranges::count(tokens(list), extension) != 0;
}

constexpr std::string_view kBundles = ".npz .h5 .hdf5 .txt";
constexpr std::string_view kSingles = ".npy .pb .bin .raw";

// The name of a folder, whether or not its path ends in a slash.
bool is_data_set_name(const fs::path& folder) {
  return (folder / "").parent_path().filename().string().starts_with("test_data_set_");
}

void create_folder(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw usage_error("cannot create {}: {}", folder.string(), failure.message());
}

std::string format_file(const std::string& extension, const TensorList& tensors) {
  const auto& [name, first] = tensors.front();
  if (extension == ".npy") return format_npy(first.view());
  if (extension == ".pb") return onnx::serialize_tensor(name, first.view());
  if (extension == ".txt") {
    std::string lines;
    for (const NamedTensor& entry : tensors) lines += format_literal(entry.tensor.view()) + "\n";
    return lines;
  }
  if (first->type == ElementType::kString) throw usage_error("a raw file cannot hold strings");
  return std::string(as_text(first->bytes));
}

void write_file(const fs::path& path, const TensorList& tensors) {
  const std::string extension = extension_of(path);
  if (extension == ".npz") {
    replace_file(path, [&](const fs::path& draft) { write_npz(draft, tensors); });
  } else if (extension == ".h5" || extension == ".hdf5") {
    replace_file(path, [&](const fs::path& draft) { write_hdf5(draft, tensors); });
  } else {
    replace_file(path, format_file(extension, tensors));
  }
}

}  // namespace

Dumper::Dumper(std::span<const std::string> arguments, const Ports& ports) : ports_(ports) {
  std::size_t singles = 0;  // Files for one tensor, without a name, go by position.
  for (const std::string& argument : arguments) {
    auto [port, text, name] = ports.address(argument);
    if (text.starts_with('@')) text.remove_prefix(1);
    const fs::path path = text;
    const std::string extension = extension_of(path);
    std::error_code absent;
    const bool folder = text.ends_with('/') || is_directory(path, absent) || is_data_set_name(path);
    if (ports.specs.empty()) throw usage_error("the model has no {}s to save", ports.noun());
    if (folder) {
      create_folder(path);
    } else if (!is_any_of(extension, kBundles) && !is_any_of(extension, kSingles)) {
      throw usage_error("cannot tell the format of '{}' from its name", text)
          .with_hint(
              fmt::format("end it in one of {} {}, or in / for a folder", kSingles, kBundles));
    } else if (!port && is_any_of(extension, kSingles)) {
      port = singles++;
    }
    require_writable(folder ? path / "sample" : path);
    targets_.push_back({path, port, folder});
  }
  if (singles != 0 && singles != ports.size()) {
    throw usage_error("the model has {}, but {} for one each {} given",
                      count_of(std::ssize(ports.specs), ports.noun()),
                      count_of(static_cast<std::int64_t>(singles), "file"),
                      singles == 1 ? "is" : "are")
        .with_hint("save all in a .npz or .h5 file, or choose one with NAME=FILE; " +
                   ports.listing());
  }
}

bool Dumper::wants_every_sample() const {
  return std::ranges::any_of(targets_, [](const Target& target) {
    return target.folder && !is_data_set_name(target.path);
  });
}

void Dumper::write(std::size_t sample, bool principal, std::span<const HeldTensor> tensors) const {
  for (const Target& target : targets_) {
    TensorList chosen;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (target.port.value_or(i) == i) chosen.push_back({ports_.specs[i].name, tensors[i]});
    }
    in_context(target.path.string(), [&] {
      if (target.folder && !is_data_set_name(target.path)) {
        write_file(target.path / fmt::format("sample_{}.npz", sample), chosen);
      } else if (principal && target.folder) {
        write_test_data_set(target.path, ports_.noun(), chosen);
      } else if (principal) {
        write_file(target.path, chosen);
      }
    });
  }
}

}  // namespace nnlap
