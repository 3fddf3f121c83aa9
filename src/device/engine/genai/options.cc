#include "device/engine/genai/options.h"

#include <algorithm>
#include <array>
#include <limits>

namespace nnlap::genai {
namespace {

using json_fields::Json;

constexpr const char* kChunkSize = "chunk_size";
constexpr const char* kSharesBuffer = "past_present_share_buffer";
constexpr std::size_t kMostTokens = std::numeric_limits<std::int32_t>::max();

// Each takes a value from the folder or from set.KEY, and gives it the type that GenAI expects.
Json as_truth(const Json& value) { return json_fields::truth_of(value); }
Json as_count(const Json& value) { return std::min(json_fields::count_in(value), kMostTokens); }
Json as_string(const Json& value) { return json_fields::text_of(value); }
Json as_digits(const Json& value) { return std::to_string(json_fields::count_in(value)); }

Json as_switch(const Json& value) {
  std::string text = json_fields::text_of(value);
  if (text != "0" && text != "1") throw usage_error("{} is neither 0 nor 1", value.dump());
  return text;
}

Json as_level(const Json& value) {
  const std::array<std::string, 4> levels{"ORT_DISABLE_ALL", "ORT_ENABLE_BASIC",
                                          "ORT_ENABLE_EXTENDED", "ORT_ENABLE_ALL"};
  if (std::ranges::count(levels, json_fields::text_of(value)) == 0)
    throw usage_error("{} is none of {}", value.dump(), join(levels));
  return value;
}

struct Key {
  const char* name;
  Json (*convert)(const Json&);
  Json Options::* section = &Options::session;
};

constexpr auto kKeys = std::to_array<Key>({
    {kChunkSize, as_count, &Options::search},
    {kSharesBuffer, as_truth, &Options::search},
    {"enable_cpu_mem_arena", as_truth},
    {"enable_mem_pattern", as_truth},
    {"graph_optimization_level", as_level},
    {"mlas.disable_kleidiai", as_switch},
    {"mlas.enable_gemm_fastmath_arm64_bfloat16", as_switch},
    {"mlas.use_lut_gemm", as_switch},
    {"optimization.disable_specified_optimizers", as_string},
    {"session.disable_prepacking", as_switch},
    {"session.dynamic_block_base", as_digits},
    {"session.force_spinning_stop", as_switch},
    {"session.intra_op.allow_spinning", as_switch},
    {"session.qdq_matmulnbits_accuracy_level", as_digits},
    {"session.set_denormal_as_zero", as_switch},
    {"session.use_device_allocator_for_initializers", as_switch},
});

const Key& key_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Key& key : kKeys) {
    if (name == key.name) return key;
    names.emplace_back(key.name);
  }
  throw usage_error("genai has no setting named '{}'", name).with_hint("it has " + join(names));
}

void add_section(const Json& given, Json Options::* section, Options& options) {
  for (const Key& key : kKeys) {
    if (key.section != section) continue;
    if (auto value = json_fields::optional_field(given, key.name, key.convert))
      (options.*section).emplace(key.name, *std::move(value));
  }
}

}  // namespace

std::int64_t Options::chunk_size() const {
  const auto size = search.value(kChunkSize, std::size_t{0});
  return static_cast<std::int64_t>(size == 0 ? kMostTokens : size);
}

bool Options::shares_buffer() const { return search.value(kSharesBuffer, false); }

Options options_of(const BackendSpec& backend) {
  if (backend.precision) {
    throw usage_error("genai takes no precision: it computes as the model was built")
        .with_hint("give a folder of each precision");
  }
  Options options;
  options.session["intra_op_num_threads"] = backend.thread_count();
  options.session["inter_op_num_threads"] = 1;
  for (const auto& setting : backend.settings) {
    const Key& key = key_named(setting.first);
    (options.*key.section)[key.name] =
        in_context("set." + setting.first, [&] { return key.convert(setting.second); });
  }
  return options;
}

void add_folder_options(const Json& config, Options& options) {
  const auto section_of = [](const Json& parent, const char* name) {
    return parent.contains(name) && parent[name].is_object() ? parent[name] : Json::object();
  };
  const Json& decoder = config["model"]["decoder"];
  const Json session = section_of(decoder, "session_options");
  add_section(session, &Options::session, options);
  add_section(section_of(config, "search"), &Options::search, options);

  for (const auto& [name, value] : session.items()) {
    if (!options.session.contains(name) && !value.empty() && !name.starts_with("log_"))
      options.left_out.push_back(name);
  }
  if (!section_of(decoder, "run_options").empty()) options.left_out.emplace_back("run_options");
  for (const auto& [name, value] : config.items()) {
    if (name != "model" && name != "search" && !value.empty()) options.left_out.push_back(name);
  }
}

}  // namespace nnlap::genai
