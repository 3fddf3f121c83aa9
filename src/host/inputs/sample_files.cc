#include "host/inputs/sample_files.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "host/tensor_files/hdf5.h"
#include "host/tensor_files/literal.h"
#include "host/tensor_files/natural_order.h"
#include "host/tensor_files/npy.h"
#include "host/tensor_files/proto.h"
#include "host/tensor_files/raw.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostSamples = 1000;

// In the order in which a folder of mixed files is searched for its samples.
enum class FileKind : std::uint8_t {
  kDataSet,
  kNpz,
  kHdf5,
  kNpy,
  kProto,
  kImage,
  kRaw,
  kList,
  kUnknown
};

FileKind kind_of_file(const fs::path& path) {
  std::error_code unreadable;
  if (is_directory(path, unreadable))
    return is_test_data_set(path) ? FileKind::kDataSet : FileKind::kUnknown;
  const std::string extension = extension_of(path);
  if (extension == ".npz") return FileKind::kNpz;
  if (extension == ".h5" || extension == ".hdf5") return FileKind::kHdf5;
  if (extension == ".npy") return FileKind::kNpy;
  if (extension == ".pb") return FileKind::kProto;
  if (extension == ".png" || extension == ".jpg" || extension == ".jpeg") return FileKind::kImage;
  if (extension == ".bin" || extension == ".raw") return FileKind::kRaw;
  return extension == ".txt" ? FileKind::kList : FileKind::kUnknown;
}

// A line of a list: [PORT=]LITERAL, where the port's name may itself hold '='.
struct ListLine {
  std::optional<std::size_t> port;
  std::string_view key;
  std::string_view literal;
};

ListLine divide_line(std::string_view line, const Ports& ports) {
  for (std::size_t at = line.find('='); at != std::string_view::npos; at = line.find('=', at + 1)) {
    const std::string_view key = trim(line.substr(0, at));
    if (const auto port = ports.find(key)) return {port, key, trim(line.substr(at + 1))};
  }
  return {std::nullopt, {}, line};
}

TensorList read_list(const fs::path& path, const Ports& ports, std::size_t next_port) {
  const std::string text = read_text(path, limits::kDataBytes);
  TensorList tensors;
  std::size_t number = 0;
  for (const std::string_view raw_line : split(text, '\n')) {
    const std::string_view line = trim(raw_line);
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    in_context(fmt::format("line {}", number), [&] {
      const ListLine divided = divide_line(line, ports);
      const std::size_t port = divided.port ? *divided.port : next_port++;
      if (port >= ports.size()) {
        throw usage_error("the model has only {}", count_of(std::ssize(ports.specs), ports.noun()))
            .with_hint("write each tensor on one line");
      }
      tensors.push_back({std::string(divided.key), in_context(ports.label(port), [&] {
                           return parse_literal(divided.literal, ports.specs[port]);
                         })});
    });
  }
  return tensors;
}

bool is_folder_of_samples(const fs::path& path) {
  std::error_code unreadable;
  return is_directory(path, unreadable) && !is_test_data_set(path);
}

// The entries of a folder that are of its foremost kind.
struct SampleEntries {
  FileKind kind = FileKind::kUnknown;
  std::vector<fs::path> samples;
  std::size_t others = 0;
  std::error_code failure;
};

SampleEntries sample_entries(const fs::path& folder) {
  SampleEntries found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, found.failure)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    found.kind = std::min(found.kind, kind_of_file(found.samples.emplace_back(entry)));
  }
  found.others = std::erase_if(found.samples, [&](const fs::path& entry) {
    return found.kind == FileKind::kUnknown || kind_of_file(entry) != found.kind;
  });
  return found;
}

void add_files_of_sample(const fs::path& sample, std::vector<fs::path>& files) {
  const FileKind kind = kind_of_file(sample);
  if (kind == FileKind::kDataSet) {
    std::ranges::move(find_matches(sample, "*put_*.pb"), std::back_inserter(files));
    return;
  }
  files.push_back(sample);
  if (kind != FileKind::kList) return;
  try {
    const MappedFile list(sample);
    for (const std::string_view line : tokens(as_text(list.bytes()), "\n"))
      std::ranges::move(paths_in_literal(line), std::back_inserter(files));
  } catch (const Error&) {
    return;  // Reading its tensors will say why.
  }
}

}  // namespace

std::vector<fs::path> list_samples(const fs::path& path, Notices& notices) {
  if (!is_folder_of_samples(path)) return {path};
  auto [kind, samples, others, failure] = sample_entries(path);
  if (failure) throw usage_error("{}: cannot open: {}", path.string(), failure.message());
  if (kind == FileKind::kUnknown) {
    throw usage_error("{}: the folder holds no samples", path.string())
        .with_hint("samples are .npy, .npz, .h5, .pb, .png, .jpg, .bin, .raw or .txt files");
  }
  std::ranges::sort(samples, naturally_before);
  if (others != 0 && kind != FileKind::kDataSet) {
    notices.note(fmt::format("{}: {} not of the same kind as {} left out", path.string(),
                             count_of(static_cast<std::int64_t>(others), "file"),
                             samples.front().filename().string()));
  }
  if (samples.size() > kMostSamples) {
    notices.note(fmt::format("{}: only the first {} of {} samples were used", path.string(),
                             kMostSamples, samples.size()));
    samples.resize(kMostSamples);
  }
  return samples;
}

std::vector<fs::path> files_of_samples(const fs::path& path) {
  std::vector<fs::path> files;
  for (const fs::path& sample :
       is_folder_of_samples(path) ? sample_entries(path).samples : std::vector{path})
    add_files_of_sample(sample, files);
  return files;
}

bool would_be_sample(const fs::path& folder, const fs::path& name) {
  const FileKind kind = kind_of_file(folder / name);
  if (is_test_data_set(folder)) return kind == FileKind::kProto;
  return kind != FileKind::kUnknown && kind <= sample_entries(folder).kind;
}

std::vector<fs::path> paths_in_literal(std::string_view text) {
  std::vector<fs::path> paths;
  for (std::size_t at = 0; (at = text.find('@', at)) != std::string_view::npos;) {
    std::string_view path = text.substr(++at);
    // A whole literal may stand in quotes.
    path = path.substr(0, path.find_last_not_of(" \t\r\n\"") + 1);
    if (std::error_code absent; fs::exists(path, absent)) paths.emplace_back(path);
  }
  return paths;
}

bool is_bundle(const fs::path& path) {
  const FileKind kind = kind_of_file(path);
  return kind == FileKind::kDataSet || kind == FileKind::kNpz || kind == FileKind::kHdf5 ||
         kind == FileKind::kList;
}

TensorList read_bundle(const fs::path& path, const Ports& ports, std::size_t first_port) {
  switch (kind_of_file(path)) {
    case FileKind::kDataSet:
      return read_test_data_set(path, ports.noun());
    case FileKind::kNpz:
      return read_npz(path);
    case FileKind::kHdf5:
      return read_hdf5(path);
    default:
      return read_list(path, ports, first_port);
  }
}

NamedTensor read_single(const fs::path& path, const TensorSpec& port, const ImageOptions& image,
                        Notices& notices) {
  switch (kind_of_file(path)) {
    case FileKind::kNpy:
      return {"", read_npy(path)};
    case FileKind::kProto:
      return read_tensor_proto(path);
    case FileKind::kImage:
      return {"", HeldTensor(read_image(path, port, image, notices))};
    default:
      return {"", read_raw(path, port)};
  }
}

}  // namespace nnlap
