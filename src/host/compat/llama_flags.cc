#include "host/compat/llama_flags.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "core/base/text.h"

namespace nnlap::compat {
namespace {

using LlamaValues = std::vector<std::string>;

constexpr std::size_t kMostLlamaTests = 10'000;
constexpr std::int64_t kLargestLlamaNumber = 16'777'216;

constexpr auto kLlamaSpellings = std::to_array<Flags::Spelling>({
    {"help", "-h", true},
    {"verbose", "-v", true},
    {"progress", "", true},
    {"no-warmup", "", true},
    {"delay"},
    {"repetitions", "-r"},
    {"output", "-o"},
    {"output-err", "-oe"},
    {"model", "-m"},
    {"n-prompt", "-p"},
    {"n-gen", "-n"},
    {"pg", "-pg"},
    {"n-depth", "-d"},
    {"batch-size", "-b"},
    {"ubatch-size", "-ub"},
    {"cache-type-k", "-ctk"},
    {"cache-type-v", "-ctv"},
    {"threads", "-t"},
    {"cpu-mask", "-C"},
    {"n-gpu-layers", "-ngl"},
    {"flash-attn", "-fa"},
    {"mmap", "-mmp"},
    {"prio"},
    {"cpu-strict"},
    {"poll"},
    {"n-cpu-moe", "-ncmoe"},
    {"split-mode", "-sm"},
    {"main-gpu", "-mg"},
    {"no-kv-offload", "-nkvo"},
    {"device", "-dev"},
    {"direct-io", "-dio"},
    {"embeddings", "-embd"},
    {"tensor-split", "-ts"},
    {"no-op-offload", "-nopo"},
    {"no-host"},
});

// These ask for nothing at their defaults, and nnlap cannot honour another value.
constexpr auto kFixedLlamaFlags = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"prio", "0"},
    {"cpu-strict", "0"},
    {"poll", "50"},
    {"n-cpu-moe", "0"},
    {"split-mode", "layer"},
    {"main-gpu", "0"},
    {"no-kv-offload", "0"},
    {"device", "auto"},
    {"direct-io", "0"},
    {"embeddings", "0"},
    {"tensor-split", "0"},
    {"no-op-offload", "0"},
    {"no-host", "0"},
});

void require_few_tests(std::size_t count) {
  if (count > kMostLlamaTests) throw usage_error("that makes over {} tests", kMostLlamaTests);
}

std::int64_t llama_number(std::string_view text, std::int64_t least) {
  const auto number = parse_integer(text);
  if (!number || *number < least || *number > kLargestLlamaNumber)
    throw usage_error("'{}' is not a whole number from {} to {}", text, least, kLargestLlamaNumber);
  return *number;
}

// FIRST, FIRST-LAST, FIRST-LAST+STEP or FIRST-LAST*FACTOR.
template <std::int64_t kLeast>
LlamaValues expand_range(std::string_view text) {
  const std::size_t dash = text.find('-', 1);
  const std::int64_t first = llama_number(text.substr(0, dash), kLeast);
  if (dash == std::string_view::npos) return {std::to_string(first)};

  const std::string_view rest = text.substr(dash + 1);
  const std::size_t sign = rest.find_first_of("+*");
  const bool multiplies = sign != std::string_view::npos && rest[sign] == '*';
  const std::int64_t last = llama_number(rest.substr(0, sign), first);
  const std::int64_t step =
      sign == std::string_view::npos ? 1 : llama_number(rest.substr(sign + 1), multiplies ? 2 : 1);
  if (multiplies && first < 1) throw usage_error("'{}' never ends", text);
  LlamaValues values;
  for (std::int64_t value = first; value <= last;
       value = multiplies ? value * step : value + step) {
    values.push_back(std::to_string(value));
    require_few_tests(values.size());
  }
  return values;
}

LlamaValues read_llama_word(std::string_view text) {
  if (text.empty()) throw usage_error("a value is empty");
  return {std::string(text)};
}

LlamaValues read_cache_type(std::string_view text) {
  constexpr std::string_view kTypes = "f16, bf16, q8_0, q4_0, q4_1, q5_0, q5_1, iq4_nl";
  if (std::ranges::count(tokens(kTypes, ", "), text) == 0)
    throw usage_error("'{}' is not one of {}", text, kTypes);
  return {std::string(text)};
}

LlamaValues read_zero_or_one(std::string_view text) {
  if (text != "0" && text != "1") throw usage_error("'{}' is neither 0 nor 1", text);
  return {std::string(text)};
}

// Later builds take words.
LlamaValues read_flash_attention(std::string_view text) {
  if (text == "auto") return {"auto"};
  if (text == "on" || text == "off") return {text == "on" ? "1" : "0"};
  return read_zero_or_one(text);
}

LlamaValues read_cpu_mask(std::string_view text) {
  cpus_of_mask(text);
  return {std::string(text)};
}

struct LlamaParameter {
  const char* key;
  const char* flag;
  LlamaValues (*read)(std::string_view);
  std::string_view usual;
  bool is_left_open = false;  // Unless it is given, the library or the device chooses.
};

// In a sweep, the first changes least often.
constexpr auto kLlamaParameters = std::to_array<LlamaParameter>({
    {"model_filename", "model", read_llama_word, ""},
    {"n_gpu_layers", "n-gpu-layers", expand_range<-1>, "99"},
    {"use_mmap", "mmap", read_zero_or_one, "1", true},
    {"n_batch", "batch-size", expand_range<1>, "2048"},
    {"n_ubatch", "ubatch-size", expand_range<1>, "512"},
    {"type_k", "cache-type-k", read_cache_type, "f16"},
    {"type_v", "cache-type-v", read_cache_type, "f16"},
    {"flash_attn", "flash-attn", read_flash_attention, "0", true},
    {"n_threads", "threads", expand_range<1>, "", true},
    {"cpu_mask", "cpu-mask", read_cpu_mask, "0x0"},
    {"n_depth", "n-depth", expand_range<0>, "0"},
});

// From every use of the flag, each of which may be a list.
LlamaValues take_llama_values(Flags& flags, const char* flag,
                              LlamaValues (*read)(std::string_view)) {
  LlamaValues values;
  in_context(fmt::format("--{}", flag), [&] {
    for (const std::string& list : flags.take_all({flag})) {
      for (const std::string_view piece : split(list, ',')) {
        std::ranges::move(read(piece), std::back_inserter(values));
        require_few_tests(values.size());
      }
    }
  });
  return values;
}

// The tests that are made at each combination of the parameters.
std::vector<LlamaTest> take_lengths(Flags& flags) {
  const auto take = [&](const char* flag, const char* usual) {
    LlamaValues values = take_llama_values(flags, flag, expand_range<0>);
    return values.empty() ? LlamaValues{usual} : values;
  };
  std::vector<LlamaTest> tests;
  for (const std::string& length : take("n-prompt", "512"))
    tests.push_back({.prompt = llama_number(length, 0)});
  for (const std::string& length : take("n-gen", "128"))
    tests.push_back({.generated = llama_number(length, 0)});
  for (const std::string& pair : flags.take_all({"pg"})) {
    const std::vector<std::string_view> both = split(pair, ',');
    if (both.size() != 2) throw usage_error("-pg takes PROMPT,GENERATED, not '{}'", pair);
    in_context("-pg",
               [&] { tests.push_back({llama_number(both[0], 0), llama_number(both[1], 0)}); });
  }
  std::erase_if(tests, [](const LlamaTest& test) { return test.prompt + test.generated == 0; });
  if (tests.empty()) throw usage_error("nothing would be measured, since every length is 0");
  return tests;
}

void take_tests(Flags& flags, LlamaOptions& options) {
  options.tests = take_lengths(flags);
  for (const LlamaParameter& parameter : kLlamaParameters | std::views::reverse) {
    LlamaValues values = take_llama_values(flags, parameter.flag, parameter.read);
    if (values.empty() && parameter.is_left_open) continue;
    if (values.empty()) values.emplace_back(parameter.usual);
    if (values.size() > 1 || values.front() != parameter.usual)
      options.varied.insert(parameter.key);
    require_few_tests(options.tests.size() * values.size());
    std::vector<LlamaTest> product;
    for (const std::string& value : values) {
      for (const LlamaTest& test : options.tests)
        product.emplace_back(test).parameters[parameter.key] = value;
    }
    options.tests = std::move(product);
  }
}

LlamaFormat take_llama_format(Flags& flags, std::string_view flag, LlamaFormat usual) {
  constexpr auto kNames = std::to_array<std::string_view>({"none", "md", "csv", "json", "jsonl"});
  const auto name = flags.take({flag});
  if (!name) return usual;
  const auto* const found = std::ranges::find(kNames, *name);
  if (found == kNames.end())
    throw usage_error("--{} must be md, csv, json, jsonl or none, not '{}'", flag, *name);
  return static_cast<LlamaFormat>(found - kNames.begin());
}

LlamaOptions take_llama_options(Flags& flags) {
  LlamaOptions options{
      .repetitions = flags.take_integer("repetitions", 1).value_or(LlamaOptions{}.repetitions),
      .delay_seconds = flags.take_integer("delay", 0).value_or(0),
      .output = take_llama_format(flags, "output", LlamaFormat::kMarkdown),
      .error_output = take_llama_format(flags, "output-err", LlamaFormat::kNone),
      .warms_up = !flags.take_switch("no-warmup").value_or(false),
      .verbose = flags.take_switch("verbose").value_or(false),
      .shows_progress = flags.take_switch("progress").value_or(false)};
  take_tests(flags, options);
  // Each use of such a flag adds to a sweep, so a later one does not undo an earlier one.
  for (const auto& [flag, usual] : kFixedLlamaFlags) {
    for (const std::string& value : flags.take_all({flag})) {
      if (value != usual) throw usage_error("nnlap cannot honour --{} other than {}", flag, usual);
    }
  }
  flags.finish();
  if (!options.varied.contains("model_filename"))
    throw usage_error("no model is named").with_hint("give -m FILE");
  return options;
}

}  // namespace

std::optional<LlamaOptions> read_llama_options(std::span<const std::string> arguments) {
  Flags flags = Flags::of_llama_style(arguments, kLlamaSpellings);
  if (flags.take_switch("help")) return std::nullopt;
  try {
    return take_llama_options(flags);
  } catch (const Error& error) {
    throw BadFlag(error);
  }
}

std::vector<int> cpus_of_mask(std::string_view mask) {
  constexpr int kBitsInADigit = 4;
  const std::string_view digits = mask.starts_with("0x") ? mask.substr(2) : mask;
  if (digits.empty() || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
    throw usage_error("'{}' is not a mask in hex", mask);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < kBitsInADigit * std::ssize(digits); ++cpu) {
    const auto digit =
        parse_unsigned(digits.substr(digits.size() - 1 - (cpu / kBitsInADigit), 1), 16);
    if ((*digit >> (cpu % kBitsInADigit) & 1U) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace nnlap::compat
