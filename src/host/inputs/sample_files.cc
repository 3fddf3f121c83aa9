#include "host/inputs/sample_files.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "host/inputs/file_kind.h"
#include "host/inputs/text_samples.h"
#include "host/tensor_files/file_content.h"
#include "host/tensor_files/hdf5.h"
#include "host/tensor_files/literal.h"
#include "host/tensor_files/npy.h"
#include "host/tensor_files/proto.h"
#include "host/tensor_files/raw.h"
#include "host/tensor_files/written_tensor.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

std::string read_decoded(const fs::path& path, limits::Limit size) {
  const MappedFile file(path);
  size.require(file.bytes().size());
  if (const FileContent content = content_of(file.bytes()); content.container != Container::kNone)
    throw usage_error("this is {}, and not text", content.name);
  return decode_text(file.bytes());
}

std::vector<fs::path> files_of_sample(const fs::path& sample) {
  const FileKind kind = kind_of_file(sample);
  std::vector<fs::path> files{sample};
  if (kind == FileKind::kDataSet) {
    files = find_matches(sample, "*put_*.pb");
    std::ranges::sort(files);
  }
  if (kind != FileKind::kList) return files;
  try {
    const std::string list = read_decoded(sample, limits::kDataBytes);
    for (const std::string_view line : tokens(list, "\n")) {
      // In lines of text, an @ is followed by a name and not by a path.
      if (contains(line, "=")) std::ranges::move(paths_in_literal(line), std::back_inserter(files));
    }
  } catch (const Error&) {
    return files;  // Reading its tensors will say why.
  }
  return files;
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

bool is_list_of_literals(std::string_view text, const Ports& ports) {
  bool has_prose = false;
  for (const std::string_view raw_line : tokens(text, "\r\n")) {
    const std::string_view line = trim(raw_line);
    if (line.empty() || line.starts_with('#')) continue;
    const ListLine divided = divide_line(line, ports);
    const std::string_view literal =
        divided.literal.substr(divided.literal.starts_with('"') ? 1 : 0);
    const std::string_view head = literal.substr(0, literal.find_first_of("=\""));
    const bool is_typed = is_literal_type(head);
    if (divided.port && !parse_integer(divided.key)) return true;
    if (is_typed && (contains(literal, "=") || contains(head, "x"))) return true;
    const auto words = tokens(literal, " \t,[]\"");
    const auto values = std::ranges::count_if(
        words, [](std::string_view word) { return is_written_value(std::string(word)); });
    has_prose |= !is_typed && values * 2 <= std::ssize(words);
  }
  return !has_prose;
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
