#include "host/inputs/sample_files.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "host/inputs/text_samples.h"
#include "host/tensor_files/file_content.h"
#include "host/tensor_files/hdf5.h"
#include "host/tensor_files/literal.h"
#include "host/tensor_files/natural_order.h"
#include "host/tensor_files/npy.h"
#include "host/tensor_files/proto.h"
#include "host/tensor_files/raw.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// In order of priority, in a folder of mixed files.
enum class FileKind : std::uint8_t {
  kDataSet,
  kNpz,
  kHdf5,
  kNpy,
  kProto,
  kImage,
  kRaw,
  kList,
  kTable,
  kJson,
  kUnknown
};

FileContent content_of_file(const fs::path& path) {
  try {
    return content_of(MappedFile(path).bytes());
  } catch (const Error&) {
    return {};  // Reading it will say why.
  }
}

FileKind kind_of_content(const fs::path& path) {
  const FileContent content = content_of_file(path);
  if (content.container == Container::kNpy) return FileKind::kNpy;
  if (content.container == Container::kHdf5) return FileKind::kHdf5;
  return content.is_image() ? FileKind::kImage : FileKind::kUnknown;
}

FileKind kind_of_name(const fs::path& path) {
  std::error_code unreadable;
  if (is_directory(path, unreadable))
    return is_test_data_set(path) ? FileKind::kDataSet : FileKind::kUnknown;
  const std::string extension = extension_of(path);
  if (extension == ".npz") return FileKind::kNpz;
  if (extension == ".h5" || extension == ".hdf5") return FileKind::kHdf5;
  if (extension == ".npy") return FileKind::kNpy;
  if (extension == ".pb") return FileKind::kProto;
  if (image_named(path).is_image()) return FileKind::kImage;
  if (extension == ".bin" || extension == ".raw") return FileKind::kRaw;
  if (extension == ".txt") return FileKind::kList;
  if (extension == ".csv" || extension == ".tsv") return FileKind::kTable;
  return extension == ".json" ? FileKind::kJson : FileKind::kUnknown;
}

FileKind kind_of_file(const fs::path& path) {
  const FileKind named = kind_of_name(path);
  return named == FileKind::kUnknown ? kind_of_content(path) : named;
}

std::string read_decoded(const fs::path& path, limits::Limit size) {
  const MappedFile file(path);
  size.require(file.bytes().size());
  if (const FileContent content = content_of(file.bytes()); content.container != Container::kNone)
    throw usage_error("this is {}, and not text", content.name);
  return decode_text(file.bytes());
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
  const std::string text = read_decoded(path, limits::kDataBytes);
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
                           return parse_literal(divided.literal, spec_for_bare_values(ports, port));
                         })});
    });
  }
  return tensors;
}

// Exporters leave all sorts of names in TensorProtos. One counts if it is a port's, and no other
// tensor's. If some count, the other tensors take the ports that are left, in order.
TensorList with_names_of_ports(TensorList tensors, const Ports& ports) {
  std::vector<std::optional<std::size_t>> named;
  for (const NamedTensor& entry : tensors) named.push_back(ports.find(PortSelector{entry.name}));
  std::vector<bool> taken(ports.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (named[i] && std::ranges::count(named, named[i]) == 1) {
      taken[*named[i]] = true;
    } else {
      tensors[i].name.clear();
    }
  }
  if (std::ranges::count(taken, true) == 0) return tensors;
  auto left = taken.begin();
  for (NamedTensor& entry : tensors) {
    if (!entry.name.empty()) continue;
    left = std::find(left, taken.end(), false);
    if (left == taken.end()) break;
    entry.name = ports.specs[left++ - taken.begin()].name;
  }
  return tensors;
}

NamedTensor read_single(const fs::path& path, FileKind kind, const TensorSpec& port,
                        const ImageOptions& image, Notices& notices) {
  if (kind == FileKind::kNpy) return {"", read_npy(path)};
  if (kind == FileKind::kImage) return {"", HeldTensor(read_image(path, port, image, notices))};
  return {"", read_raw(path, port)};
}

bool is_folder_of_samples(const fs::path& path) {
  std::error_code unreadable;
  return is_directory(path, unreadable) && !is_test_data_set(path);
}

// Reports, labels and previews often lie beside samples, and are of these kinds.
bool may_be_side_file(const fs::path& path, FileKind kind) {
  if (kind != FileKind::kImage) return kind == FileKind::kTable || kind == FileKind::kJson;
  const std::string extension = extension_of(path);
  return extension != ".png" && extension != ".jpg" && extension != ".jpeg";
}

using FilesByKind = std::map<FileKind, std::vector<fs::path>>;

FilesByKind group_by_kind(std::span<const fs::path> entries, FileKind (*kind_of)(const fs::path&)) {
  FilesByKind groups;
  for (const fs::path& entry : entries) {
    const std::string extension = extension_of(entry);
    if (extension != ".svg" && extension != ".ico") groups[kind_of(entry)].push_back(entry);
  }
  groups.erase(FileKind::kUnknown);
  return groups;
}

// The foremost kind, unless a kind of side files outnumbers it. Those that are named after one of
// its files, as 7.json is after 7.npy, do not count.
FileKind kind_of_samples(const FilesByKind& groups) {
  const auto is_of_side_files = [](const auto& group) {
    return std::ranges::all_of(
        group.second, [&](const fs::path& file) { return may_be_side_file(file, group.first); });
  };
  FileKind chosen = FileKind::kUnknown;
  std::ptrdiff_t most = 0;
  std::set<fs::path> stems;
  if (const auto first = std::ranges::find_if_not(groups, is_of_side_files);
      first != groups.end()) {
    chosen = first->first;
    most = std::ssize(first->second);
    for (const fs::path& file : first->second) stems.insert(file.stem());
  }
  if (chosen == FileKind::kDataSet) return chosen;
  for (const auto& group : groups) {
    const std::ptrdiff_t count = std::ranges::count_if(
        group.second, [&](const fs::path& file) { return !stems.contains(file.stem()); });
    if (count > most && is_of_side_files(group)) {
      chosen = group.first;
      most = count;
    }
  }
  return chosen;
}

// Beside as many PNGs and JPEGs, other images are taken for previews. One that cannot be read
// stays, to be refused.
void drop_previews(std::vector<fs::path>& images) {
  const auto is_preview = [](const fs::path& image) {
    return may_be_side_file(image, FileKind::kImage) &&
           (image_named(image).container != Container::kOtherImage ||
            content_of_file(image).container == Container::kPnm);
  };
  if (std::ranges::count_if(images, is_preview) * 2 <= std::ssize(images))
    std::erase_if(images, is_preview);
}

struct SampleEntries {
  FileKind kind = FileKind::kUnknown;
  std::vector<fs::path> samples;
  std::size_t others = 0;
  std::error_code failure;
};

// The entries of a folder that are its samples, or would be once it held `newcomer` too.
SampleEntries sample_entries(const fs::path& folder, const fs::path& newcomer = {}) {
  SampleEntries found;
  std::vector<fs::path> entries(fs::directory_iterator(folder, found.failure), {});
  if (!newcomer.empty() && std::ranges::count(entries, newcomer) == 0) entries.push_back(newcomer);
  std::erase_if(entries,
                [](const fs::path& entry) { return entry.filename().string().starts_with('.'); });
  FilesByKind groups = group_by_kind(entries, kind_of_name);
  if (groups.empty()) groups = group_by_kind(entries, kind_of_content);
  found.kind = kind_of_samples(groups);
  found.samples = std::move(groups[found.kind]);
  if (found.kind == FileKind::kImage) drop_previews(found.samples);
  found.others = entries.size() - found.samples.size();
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
    const std::string list = read_decoded(sample, limits::kDataBytes);
    for (const std::string_view line : tokens(list, "\n"))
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
        .with_hint(
            "samples are images, or .npy, .npz, .h5, .pb, .bin, .raw, .txt, .csv, .tsv or .json "
            "files");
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
  const fs::path file = folder / name;
  if (is_test_data_set(folder)) return kind_of_name(file) == FileKind::kProto;
  return std::ranges::count(sample_entries(folder, file).samples, file) != 0;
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

bool is_text_table(const fs::path& path) {
  const FileKind kind = kind_of_file(path);
  return kind == FileKind::kTable || kind == FileKind::kJson;
}

std::vector<TensorList> read_samples(const fs::path& path, const Ports& ports, std::size_t own_port,
                                     const ImageOptions& image, Notices& notices) {
  FileKind kind = kind_of_file(path);
  if (kind == FileKind::kRaw) kind = kind_of_content(path);
  const auto takes_one_tensor = [&](std::string_view name) {
    const auto port = ports.find(PortSelector{std::string(name)});
    return port && !ports.specs[*port].sequence;
  };
  switch (kind) {
    case FileKind::kDataSet:
      return {with_names_of_ports(read_test_data_set(path, ports.noun(), takes_one_tensor), ports)};
    case FileKind::kProto:
      return {with_names_of_ports({read_tensor_proto(path, takes_one_tensor)}, ports)};
    case FileKind::kNpz:
      return {read_npz(path)};
    case FileKind::kHdf5:
      return {read_hdf5(path)};
    case FileKind::kList:
      return {read_list(path, ports, own_port)};
    case FileKind::kTable:
      return samples_in_csv(read_decoded(path, limits::kTableBytes),
                            extension_of(path) == ".tsv" ? '\t' : ',', ports, own_port, notices);
    case FileKind::kJson:
      return samples_in_json(read_decoded(path, limits::kTableBytes), ports, own_port);
    default:
      return {{in_context(ports.label(own_port), [&] {
        return read_single(path, kind, spec_for_bare_values(ports, own_port), image, notices);
      })}};
  }
}

TensorSpec spec_for_bare_values(const Ports& ports, std::size_t port) {
  const TensorSpec& spec = ports.specs[port];
  if (ports.side == Side::kInput || spec.has_fixed_shape()) return spec;
  return {spec.name, spec.type, Shape{kFreeDimension}};
}

}  // namespace nnlap
