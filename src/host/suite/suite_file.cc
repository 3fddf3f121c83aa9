#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>

#include "core/base/file.h"
#include "core/base/text.h"
#include "host/suite/suite.h"

namespace nnlap {
namespace {

class SuiteReader {
 public:
  explicit SuiteReader(std::string file) : file_(std::move(file)) {}

  std::vector<SuiteGroup> read() const {
    const toml::table root = parse();
    const SuiteGroup shared = read_group(root, {}, true);
    const toml::node* const listed = root.get("group");
    if (listed == nullptr) return {shared};
    if (!listed->is_array_of_tables())
      throw usage_error("{}: groups are written as [[group]]", place_of(*listed));
    std::vector<SuiteGroup> groups;
    for (const toml::node& group : *listed->as_array())
      groups.push_back(read_group(*group.as_table(), shared, false));
    return groups;
  }

 private:
  toml::table parse() const {
    const std::string text = in_context(file_, [&] { return read_text(file_); });
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      throw usage_error("{}:{}: {}", file_, error.source().begin.line, error.description());
    }
  }

  std::string place_of(const toml::node& node) const {
    return fmt::format("{}:{}", file_, node.source().begin.line);
  }

  Written read_value(const toml::node& node) const {
    if (const auto* const text = node.as_string()) return {text->get(), place_of(node)};
    if (const auto* const whole = node.as_integer())
      return {std::to_string(whole->get()), place_of(node)};
    if (const auto* const real = node.as_floating_point())
      return {fmt::to_string(real->get()), place_of(node)};
    throw usage_error("{}: text or a number is expected", place_of(node));
  }

  // A lone value stands for a list of one.
  template <typename Read>
  auto read_each(const toml::node& node, const Read& read) const
      -> std::vector<decltype(read(node))> {
    if (!node.is_array()) return {read(node)};
    if (node.as_array()->empty()) throw usage_error("{}: the list is empty", place_of(node));
    std::vector<decltype(read(node))> values;
    for (const toml::node& element : *node.as_array()) values.push_back(read(element));
    return values;
  }

  std::vector<Written> read_list(const toml::node& node) const {
    return read_each(node, [this](const toml::node& element) { return read_value(element); });
  }

  // Whole numbers are one shape; any other list has a value for each of several inputs.
  std::vector<std::vector<Written>> read_settings(const toml::node& node) const {
    const auto read_setting = [this](const toml::node& setting) {
      std::vector<Written> values = read_list(setting);
      if (!setting.is_array() || !setting.is_homogeneous(toml::node_type::integer)) return values;
      for (const Written& size : std::span(values).subspan(1))
        values.front().text += "x" + size.text;
      return std::vector{values.front()};
    };
    if (node.is_array() && node.is_homogeneous(toml::node_type::integer))
      return {read_setting(node)};
    return read_each(node, read_setting);
  }

  SuiteOption read_option(std::string name, const toml::node& node) const {
    std::ranges::replace(name, '_', '-');
    SuiteOption option{{name, place_of(node)}};
    if (name == "prompt-ids") {  // The list is one value.
      std::vector<std::string> ids;
      for (const Written& id : read_list(node)) ids.push_back(id.text);
      option.arguments = {"--prompt-ids=" + join(ids, ",")};
    } else if (!node.is_boolean()) {
      for (const Written& value : read_list(node))
        option.arguments.push_back(fmt::format("--{}={}", name, value.text));
    } else if (node.as_boolean()->get()) {
      option.arguments.push_back("--" + name);
    }
    return option;
  }

  SuiteGroup read_group(const toml::table& table, SuiteGroup group, bool is_root) const {
    const std::map<std::string_view, std::vector<Written>*> lists{{"models", &group.models},
                                                                  {"backends", &group.backends},
                                                                  {"devices", &group.devices},
                                                                  {"tasks", &group.tasks}};
    for (const auto& [key, node] : table) {
      if (const auto list = lists.find(key.str()); list != lists.end()) {
        *list->second = read_list(node);
      } else if (key == "shapes" || key == "dims") {
        (key == "shapes" ? group.shapes : group.dimensions) = read_settings(node);
      } else if (key == "name") {
        group.name = read_value(node).text;
      } else if (key != "group" || !is_root) {
        if (node.is_table() || node.is_array_of_tables())
          throw usage_error("{}: '{}' is not a key of a suite", place_of(node), key.str())
              .with_hint("its only tables are [[group]]");
        SuiteOption option = read_option(std::string(key.str()), node);
        std::erase_if(group.options, [&](const SuiteOption& other) {
          return other.name.text == option.name.text;
        });
        group.options.push_back(std::move(option));
      }
    }
    return group;
  }

  std::string file_;
};

}  // namespace

Suite read_suite(const std::filesystem::path& path) {
  if (is_directory(path)) return {canonical(path), canonical(path), {{.models = {{"."}}}}};
  return {weakly_canonical(absolute(path)), absolute(path).parent_path(), SuiteReader(path).read()};
}

}  // namespace nnlap
