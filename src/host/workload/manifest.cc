#include "host/workload/manifest.h"

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/folders.h"
#include "core/base/text.h"
#include "core/plan/json_fields.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using json_fields::Json;

// Nothing if there is no such file.
std::optional<fs::path> find_member(const fs::path& root, std::string relative) {
  std::ranges::replace(relative, '\\', '/');
  const fs::path path = root / relative;
  if (!stays_inside(relative) || !lies_in(path, root)) {
    throw usage_error("the path '{}' leads out of the package", relative);
  }
  return exists(path) ? std::optional(path.lexically_normal()) : std::nullopt;
}

std::vector<std::string> strings_at(const Json& object, const char* key) {
  const Json value = object.value(key, Json::array());
  const Json list = value.is_array() ? value : Json::array({value});
  if (!std::ranges::all_of(list, &Json::is_string))
    throw usage_error("'{}' must be a list of strings", key);
  return list;
}

Port parse_port(const std::string& text, std::size_t model_count) {
  std::vector<std::size_t> numbers;
  const auto pieces = split(text, ':');
  for (const std::string_view piece : pieces) {
    if (const auto number = parse_unsigned(trim(piece))) numbers.push_back(*number);
  }
  if (numbers.size() != 3 || pieces.size() != 3)
    throw usage_error("'{}' is not of the form MODEL:SUBGRAPH:INDEX", text);
  if (numbers[0] >= model_count) {
    throw usage_error("'{}' dangles: the package has only {}", text,
                      count_of(static_cast<std::int64_t>(model_count), "model"));
  }
  if (numbers[1] != 0)
    throw usage_error("'{}' is not in its model's first subgraph, where runs start", text);
  return {numbers[0], numbers[2]};
}

Wiring parse_wiring(const Json& manifest, std::size_t model_count) {
  const auto ports_at = [&](const Json& object, const char* key) {
    std::vector<Port> ports;
    for (const std::string& text : strings_at(object, key)) {
      ports.push_back(in_context(key, [&] { return parse_port(text, model_count); }));
    }
    return ports;
  };
  Wiring wiring{ports_at(manifest, "pkg-inputs"), ports_at(manifest, "pkg-outputs"), {}};
  for (const Json& connection : manifest.value("model-connect", Json::array())) {
    const auto sources =
        connection.is_object() ? ports_at(connection, "from") : std::vector<Port>();
    if (sources.size() != 1) throw usage_error("each entry of 'model-connect' needs one 'from'");
    for (const Port to : ports_at(connection, "to")) wiring.links.push_back({sources.front(), to});
  }
  return wiring;
}

std::map<std::string, std::string> parse_config(std::string_view text) {
  std::map<std::string, std::string> config;
  for (const std::string_view raw_line : tokens(text, "\r\n")) {
    const std::string_view line = trim(raw_line.substr(0, raw_line.find('#')));
    if (line.empty()) continue;
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos)
      throw usage_error("'{}' is not of the form KEY=VALUE", line);
    std::string_view value = trim(line.substr(equals + 1));
    if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"')) {
      value = value.substr(1, value.size() - 2);
    }
    if (!value.empty()) config[std::string(trim(line.substr(0, equals)))] = value;
  }
  return config;
}

void read_models(const Json& document, Manifest& manifest) {
  const std::vector<std::string> names = strings_at(document, "models");
  if (names.empty()) throw usage_error("it lists no 'models'");
  if (std::ranges::count(strings_at(document, "model-types"), "tvn") != 0) {
    throw usage_error("it has a model of type 'tvn', which is compiled for Samsung's NPU");
  }
  for (const std::string& name : names) {
    const auto path = find_member(manifest.root, name);
    if (!path) throw usage_error("it lists the model '{}', which is not in the package", name);
    manifest.models.push_back(*path);
  }
}

}  // namespace

Manifest read_manifest(const fs::path& root) {
  const auto path = find_member(root, "metadata/MANIFEST");
  if (!path) {
    throw usage_error("this is not an nnpackage: it has no metadata/MANIFEST")
        .with_hint("name a model file; export a PyTorch or Keras model as .onnx or .tflite");
  }
  Manifest manifest{.root = root};
  std::vector<std::string> configs;
  in_context("metadata/MANIFEST", [&] {
    const Json document = json_fields::read_file(*path);
    if (!document.is_object()) throw usage_error("it is not a JSON object");
    read_models(document, manifest);
    Wiring wiring = parse_wiring(document, manifest.models.size());
    if (!wiring.inputs.empty() || !wiring.outputs.empty() || !wiring.links.empty()) {
      manifest.wiring = std::move(wiring);
    }
    configs = strings_at(document, "configs");
  });
  // As in onert, only the first counts, and it need not exist.
  if (const auto config =
          configs.empty() ? std::nullopt : find_member(root, "metadata/" + configs.front())) {
    manifest.config =
        in_context("metadata/" + configs.front(), [&] { return parse_config(read_text(*config)); });
  }
  manifest.test_inputs = find_member(root, "metadata/tc/input.h5");
  manifest.test_outputs = find_member(root, "metadata/tc/expected.h5");
  return manifest;
}

std::string format_port(Port port) { return fmt::format("{}:0:{}", port.segment, port.index); }

}  // namespace nnlap
