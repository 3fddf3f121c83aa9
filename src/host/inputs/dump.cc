#include "host/inputs/dump.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/own_mark.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/model/onnx/tensor_proto.h"
#include "host/tensor_files/hdf5.h"
#include "host/tensor_files/literal.h"
#include "host/tensor_files/npy.h"
#include "host/tensor_files/proto.h"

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

// A stream whose name tells no format, such as /dev/stdout, takes text.
std::string format_of(const fs::path& path) {
  return !path.has_extension() && is_stream(path) ? ".txt" : extension_of(path);
}

// The files of a folder that have the names of a dump's.
std::vector<fs::path> members_of(const DumpTarget& target) {
  std::vector<fs::path> members = find_matches(target.path, target.member("*"));
  std::erase_if(members, [&](const fs::path& member) {
    return !parse_unsigned(member.stem().string().substr(target.stem.size() + 1));
  });
  return members;
}

void take_folder(const DumpTarget& target) {
  std::error_code failure;
  fs::create_directories(target.path, failure);
  if (failure) throw usage_error("cannot create {}: {}", target.path.string(), failure.message());
  require_writable(target.path / target.member("0"));
  for (const fs::path& member : members_of(target)) {
    if (!has_own_mark(member)) {
      throw usage_error("{} was not written by this nnlap, and would be lost", member.string())
          .with_hint("name another folder, or remove the file first");
    }
    require_writable(member);
  }
}

// Keeps the first `count`, which have just been written.
void remove_stale_members(const DumpTarget& target, std::size_t count) {
  std::set<fs::path> fresh;
  for (std::size_t i = 0; i < count; ++i) fresh.insert(target.member(std::to_string(i)));
  for (const fs::path& member : members_of(target)) {
    if (!fresh.contains(member.filename()) && has_own_mark(member) && unlink(member.c_str()) != 0)
      throw errno_error(Fault::kUsage, "cannot remove " + member.string());
  }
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
  const std::string extension = format_of(path);
  if (extension == ".npz") {
    replace_file(path, [&](const fs::path& draft) { write_npz(draft, tensors); });
  } else if (extension == ".h5" || extension == ".hdf5") {
    replace_file(path, [&](const fs::path& draft) { write_hdf5(draft, tensors); });
  } else {
    replace_file(path, format_file(extension, tensors));
  }
}

Error cannot_save(const Ports& ports, std::size_t index) {
  const ElementType type = ports.specs[index].type;
  return usage_error("{} cannot be saved: {}", ports.label(index),
                     type == ElementType::kOther
                         ? "it is a map, or otherwise not a plain tensor"
                         : fmt::format("nnlap holds no tensor of type {}", name_of(type)))
      .with_hint("choose the others, each with NAME=FILE; " + ports.listing());
}

}  // namespace

std::string DumpTarget::member(std::string_view number) const {
  return fmt::format("{}_{}.{}", stem, number, layout == Layout::kDataSet ? "pb" : "npz");
}

DumpTarget resolve_dump(const DumpRequest& request, const Ports& ports) {
  using enum DumpTarget::Layout;
  const auto [port, destination] = ports.resolve(request);
  const fs::path& path = *destination;
  if (is_data_set_name(path)) return {path, port, kDataSet, ports.noun()};
  std::error_code absent;
  if (path.native().ends_with('/') || is_directory(path, absent))
    return {path, port, kSampleFolder, "sample"};
  return {path, port};
}

Dumper::Dumper(std::span<const DumpRequest> requests, const Ports& ports) : ports_(ports) {
  std::size_t singles = 0;  // Files for one tensor, without a name, go by position.
  for (const DumpRequest& request : requests) {
    if (ports.specs.empty()) throw usage_error("the model has no {}s to save", ports.noun());
    DumpTarget& target = targets_.emplace_back(resolve_dump(request, ports));
    const std::string extension = target.path.empty() ? "" : format_of(target.path);
    if (target.is_folder()) {
      take_folder(target);
    } else if (!is_any_of(extension, kBundles) && !is_any_of(extension, kSingles)) {
      throw usage_error("cannot tell the format of '{}' from its name", target.path.string())
          .with_hint(
              fmt::format("end it in one of {} {}, or in / for a folder", kSingles, kBundles));
    } else if (!target.port && is_any_of(extension, kSingles)) {
      target.port = singles++;
    }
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
  return std::ranges::count(targets_, DumpTarget::Layout::kSampleFolder, &DumpTarget::layout) != 0;
}

void Dumper::write(std::size_t sample, bool principal, std::span<const HeldTensor> tensors) const {
  for (const DumpTarget& target : targets_) {
    TensorList chosen;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (target.port.value_or(i) != i) continue;
      if (kind_of(tensors[i]->type) == ElementKind::kOpaque) throw cannot_save(ports_, i);
      chosen.push_back({ports_.specs[i].name, tensors[i]});
    }
    in_context(target.path.string(), [&] {
      if (target.layout == DumpTarget::Layout::kSampleFolder) {
        write_file(target.path / target.member(std::to_string(sample)), chosen);
        if (sample == 0) remove_stale_members(target, 1);
      } else if (principal && target.is_folder()) {
        write_test_data_set(target.path, ports_.noun(), chosen);
        remove_stale_members(target, chosen.size());
      } else if (principal) {
        write_file(target.path, chosen);
      }
    });
  }
}

}  // namespace nnlap
