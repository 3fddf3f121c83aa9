#include "host/accuracy/score_command.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <numeric>

#include "core/base/atomic_file.h"
#include "core/base/interrupt.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/tensor/quantized.h"
#include "host/tensor_files/npy.h"
#include "host/transport/device.h"

namespace nnlap::accuracy {
namespace {

constexpr std::size_t kMostBytesForScore = 64;
constexpr std::size_t kMostQuotedBytes = 200;
constexpr std::string_view kBeforeFolder = "cd -- ";
constexpr std::string_view kAfterFolder = " && ";
constexpr const char* kProtocolHint =
    "it gets a folder as its last argument, and should print only one number from 0 to 1, or one "
    "for each row of samples.csv there";

std::string file_of_sample(std::size_t sample) { return fmt::format("sample_{}.npz", sample); }

std::string csv_field(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string(text);
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string last_line_of(std::string_view text) {
  const std::vector<std::string_view> lines = tokens(text, "\r\n");
  return lines.empty() ? "" : std::string(trim(lines.back()).substr(0, kMostQuotedBytes));
}

// A command that places the folder itself does not get it again.
std::string with_folder_argument(const std::string& command) {
  constexpr std::array kMentions{"$1", "${1", "$@", "$*"};
  const std::string typed = ScoreCommand::parse(command).typed;
  const bool places_it =
      std::ranges::any_of(kMentions, [&](const char* word) { return contains(typed, word); });
  return places_it ? command : fmt::format("{} \"$1\"", trim(command));
}

std::string printed_by(const std::string& command, const std::string& folder, std::size_t most) {
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const MemoryFile complaints("nnlap-score");
  auto [ours, theirs] = make_pipe();
  ChildProcess child =
      ChildProcess::spawn({"sh", "-c", with_folder_argument(command), "sh", folder}, nothing.get(),
                          theirs.get(), complaints.descriptor());
  theirs = FileDescriptor();
  std::string printed;
  std::array<char, 4096> chunk{};
  while (wait_until_readable(ours.get())) {
    const ssize_t count = read(ours.get(), chunk.data(), chunk.size());
    if (count <= 0) break;
    printed.append(chunk.data(), count);
    if (printed.size() > most)
      throw usage_error("the command printed far more than scores").with_hint(kProtocolHint);
  }
  while (!child.has_ended()) wait_until_readable(-1, kMillisecond);
  const ExitStatus status = child.wait();
  if (status.code == 0 && status.signal == 0) return printed;
  const std::string last = last_line_of(read_optional_text(complaints.path()).value_or(""));
  throw usage_error("the command {}{}{}", status.describe(), last.empty() ? "" : ": ", last);
}

// A list as Python prints it will do.
std::vector<double> parse_scores(std::string_view printed, std::size_t samples) {
  std::vector<double> scores;
  for (const std::string_view word : tokens(printed, " \t\r\n,[]")) {
    const std::optional<double> score = parse_real(word);
    if (!score || std::isnan(*score) || *score < 0 || *score > 1) {
      throw usage_error("the command printed '{}', which is not a number from 0 to 1",
                        word.substr(0, kMostQuotedBytes))
          .with_hint(kProtocolHint);
    }
    scores.push_back(*score);
  }
  if (scores.size() == 1 || scores.size() == samples) return scores;
  throw usage_error("the command printed {} for {}",
                    scores.empty() ? "no number" : count_of(std::ssize(scores), "number"),
                    count_of(static_cast<std::int64_t>(samples), "sample"))
      .with_hint(kProtocolHint);
}

}  // namespace

std::string ScoreCommand::text() const {
  if (folder.empty()) return typed;
  return fmt::format("{}{}{}{}", kBeforeFolder, shell_quoted(folder), kAfterFolder, typed);
}

ScoreCommand ScoreCommand::parse(std::string_view text) {
  constexpr std::string_view kQuotedQuote = R"('\'')";
  ScoreCommand whole{.typed = std::string(text)};
  if (!text.starts_with(kBeforeFolder)) return whole;
  ScoreCommand placed;
  std::size_t at = kBeforeFolder.size() + 1;
  while (at < text.size()) {
    const bool is_quote = text.substr(at).starts_with(kQuotedQuote);
    if (text[at] == '\'' && !is_quote) break;
    placed.folder += text[at];
    at += is_quote ? kQuotedQuote.size() : 1;
  }
  placed.typed = text.substr(std::min(text.size(), at + 1 + kAfterFolder.size()));
  if (placed.text() == text) return placed;
  return whole;
}

Scores Scores::of(std::vector<double> by_sample) {
  const double total = std::reduce(by_sample.begin(), by_sample.end());
  return {total / static_cast<double>(by_sample.size()), std::move(by_sample)};
}

void ScoreFolder::add(std::size_t sample, std::string name, std::optional<std::int32_t> label,
                      std::span<const TensorSpec> ports, const Answer& answer) {
  TensorList tensors;
  for (std::size_t port = 0; port < ports.size(); ++port) {
    const HeldTensor& tensor = answer.tensors[port];
    const TensorSpec& spec = answer.codings[port].spec;
    if (kind_of(tensor->type) == ElementKind::kOpaque) continue;
    const bool is_quantised = is_integer(tensor->type) && holds_reals(spec);
    tensors.push_back(
        {ports[port].name, is_quantised ? HeldTensor(to_reals(tensor.view(), spec)) : tensor});
  }
  const std::filesystem::path path = folder_.path() / file_of_sample(sample);
  in_context("--score: " + path.string(), [&] { write_npz(path, tensors); });
  entries_.insert({sample, {entries_.size(), std::move(name), label}});
}

void ScoreFolder::write_index() {
  std::string text = entries_.begin()->second.label ? "file,sample,label\n" : "file,sample\n";
  for (const auto& [sample, entry] : entries_) {
    text += fmt::format("{},{}{}\n", file_of_sample(sample), csv_field(entry.name),
                        entry.label ? fmt::format(",{}", *entry.label) : "");
  }
  replace_file(folder_.path() / "samples.csv", text);
}

Scores ScoreFolder::score(const std::string& command) {
  const std::size_t count = entries_.size();
  const std::vector<double> printed = in_context("--score", [&] {
    write_index();
    constexpr std::size_t kRoomForMistakes = 1000;
    return parse_scores(
        printed_by(command, folder_.path(), (count + kRoomForMistakes) * kMostBytesForScore),
        count);
  });
  if (printed.size() != count) return {printed.front()};
  std::vector<double> in_turn(count);
  auto next = printed.begin();
  for (const auto& [sample, entry] : entries_) in_turn[entry.turn] = *next++;
  return Scores::of(std::move(in_turn));
}

}  // namespace nnlap::accuracy
