#include "host/inputs/tokenizer.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/packages.h"
#include "core/base/process.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTokenizeScript =
#include "host/inputs/tokenize_texts.py.inc"
    ;

constexpr std::size_t kHeaderWords = 4;
constexpr std::size_t kWordsBeforeIds = 3;

fs::path python_with_tokenizers() {
  const auto package = find_in_packages("tokenizers/__init__.py");
  const auto version = package ? distribution_version(*package, "tokenizers") : std::nullopt;
  const auto python = package ? python_for(*package) : std::nullopt;
  if (python && !version.value_or("").starts_with("0.")) return *python;
  throw usage_error("reading text needs version 1 of the tokenizers package, {}",
                    python ? "but an older one is installed" : "which is not installed")
      .with_hint("`pip install 'tokenizers>=1'` in nnlap's environment, or give token ids");
}

// `task` is the script's last argument.
MappedFile run_tokenizer(const fs::path& tokenizer, std::string_view input,
                         const std::string& task) {
  const fs::path python = python_with_tokenizers();
  TemporaryFolder scratch;
  const fs::path input_file = scratch.path() / "input";
  const fs::path output_file = scratch.path() / "output";
  replace_file(input_file, input);
  const CommandResult result = run_command(
      {python, "-I", "-c", std::string(kTokenizeScript), tokenizer, input_file, output_file, task},
      {{"HF_HUB_OFFLINE", "1"}, {"HF_HUB_DISABLE_TELEMETRY", "1"}});
  if (result.succeeded()) return MappedFile(output_file);
  const auto lines = tokens(result.output, "\n");  // Python puts the cause last.
  throw usage_error(
      "{} could not tokenise it: {}", tokenizer.string(),
      lines.empty() ? "Python " + result.status.describe() : std::string(lines.back()));
}

std::string joined(std::span<const std::string_view> texts) {
  std::string all;
  for (const std::string_view text : texts) all.append(text).push_back('\0');
  return all;
}

}  // namespace

fs::path find_tokenizer(const fs::path& model) {
  constexpr int kMostLinks = 8;
  std::error_code absent;
  fs::path place = model;
  // One link at a time: in a download cache, the last leads to a blob with nothing beside it.
  for (int link = 0; link < kMostLinks; ++link) {
    const fs::path folder = fs::absolute(place, absent).parent_path();
    for (const fs::path& near : {folder, folder / ".."}) {
      if (is_regular_file(near / "tokenizer.json", absent))
        return fs::weakly_canonical(near, absent) / "tokenizer.json";
    }
    if (!is_symlink(place, absent)) break;
    place = folder / fs::read_symlink(place, absent);
  }
  return {};
}

TokenizedTexts::TokenizedTexts(const fs::path& tokenizer, std::span<const std::string_view> texts,
                               std::optional<std::int64_t> most_tokens)
    : file_(run_tokenizer(tokenizer, joined(texts), std::to_string(most_tokens.value_or(0)))) {
  const std::span<const std::int32_t> all = words();
  std::size_t next = kHeaderWords;
  while (next + kWordsBeforeIds <= all.size()) {
    starts_.push_back(next);
    cut_texts_ += all[next + 1];
    next += kWordsBeforeIds + (2 * static_cast<std::size_t>(all[next]));
  }
  if (next != all.size() || size() != texts.size())
    throw engine_error("the tokenizer did not write the tokens of every text");
  limit_ = all[0];
  padding_ = {all[1], all[2], all[3] != 0};
}

Tokens TokenizedTexts::at(std::size_t text) const {
  const std::span<const std::int32_t> record = words().subspan(starts_[text]);
  const auto count = static_cast<std::size_t>(record.front());
  return {record.subspan(kWordsBeforeIds, count), record.subspan(kWordsBeforeIds + count, count),
          record[2] * (kMillisecond / 1000)};
}

std::span<const std::int32_t> TokenizedTexts::words() const {
  const std::span<const std::byte> bytes = file_.bytes();
  return {reinterpret_cast<const std::int32_t*>(bytes.data()), bytes.size() / sizeof(std::int32_t)};
}

std::string detokenize(const fs::path& tokenizer, std::span<const std::int32_t> ids) {
  return std::string(
      as_text(run_tokenizer(tokenizer, as_text(std::as_bytes(ids)), "decode").bytes()));
}

}  // namespace nnlap
