#include "host/generator/forcing.h"

#include <cstring>

#include "core/base/text.h"
#include "host/inputs/random.h"

namespace nnlap {
namespace {

constexpr std::int64_t kUsualWindow = 256;
constexpr std::int64_t kUsualScoredTokens = 250;
constexpr std::int64_t kMostScoredOfUsersText = 4096;

constexpr std::int64_t kOpeningTokens = 17;
constexpr std::int64_t kRowsInReply = 32;
// Of the reference's scores. Past this, each model is loaded again for the next windows.
constexpr std::int64_t kMostHeldBytes = std::int64_t{512} << 20U;

using Row = std::vector<float>;

std::vector<Row> rows_of(const HeldTensor& scores, std::int64_t vocabulary) {
  if (scores->shape.back() != vocabulary)
    throw engine_error("the number of the model's scores changes from step to step");
  std::vector<Row> rows(scores->shape.front(), Row(vocabulary));
  const std::size_t row_bytes = vocabulary * sizeof(float);
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::memcpy(rows[i].data(), &scores->bytes[i * row_bytes], row_bytes);
  return rows;
}

// One entrant's worker, going through windows.
class WindowReader {
 public:
  WindowReader(Entrant& entrant, const Windows& windows, ScoredText& scored)
      : session_(entrant.open_idle(windows.length)),
        vocabulary_(entrant.vocabulary()),
        windows_(&windows),
        scored_(&scored) {}

  // Calls `take` with each row of scores and its prediction.
  void read(const TokenIds& window, const std::function<void(Row, const Prediction&)>& take) {
    const bool is_first = scored_->surprises.empty();
    if (is_first) probe_empty_cache(window);
    std::map<std::int64_t, Prediction> kept;  // By the tokens that were read.
    const std::int64_t half = windows_->first_scored();
    for (std::int64_t next = half; next < windows_->length && scored_->is_finite;) {
      const std::int64_t end = std::min(next + kRowsInReply, windows_->length) - 1;
      const std::int64_t start = next == half ? 0 : next - 1;
      for (Row& row : score(window, start, end, next - start)) {
        const std::optional<Prediction> prediction = predict(row);
        if (!prediction) return;
        scored_->surprises.push_back(prediction->surprise_at(window[next]));
        scored_->signal.add(*prediction);
        if (is_first && is_probed(next - half)) kept.emplace(next, *prediction);
        take(std::move(row), *prediction);
        ++next;
      }
    }
    read_at_once(window, half, kept, scored_->self_divergences_at_depth);
  }

 private:
  void probe_empty_cache(const TokenIds& window) {
    const std::vector<Row> rows =
        score(window, 0, std::min(kOpeningTokens, windows_->length - 1), 1);
    std::map<std::int64_t, Prediction> kept;
    for (std::int64_t end = 1; end <= std::ssize(rows); ++end) {
      const std::optional<Prediction> prediction = predict(rows[end - 1]);
      if (prediction && is_probed(end)) kept.emplace(end, *prediction);
    }
    read_at_once(window, 0, kept, scored_->self_divergences_from_empty);
  }

  void read_at_once(const TokenIds& window, std::int64_t start,
                    const std::map<std::int64_t, Prediction>& stepwise,
                    std::vector<double>& divergences) {
    for (const auto& [end, expected] : stepwise) {
      if (const auto whole = predict(score(window, start, end, end - start).front()))
        divergences.push_back(whole->divergence_of(expected));
    }
  }

  static bool is_probed(std::int64_t steps) {
    constexpr std::array kProbed{2, 3, 5, 9, 17, 33};
    return std::ranges::count(kProbed, steps) != 0;
  }

  std::vector<Row> score(const TokenIds& window, std::int64_t start, std::int64_t end,
                         std::int64_t at_once) {
    return rows_of(session_.score({start, {window.begin() + start, window.begin() + end}, at_once}),
                   vocabulary_);
  }

  std::optional<Prediction> predict(const Row& row) {
    std::optional<Prediction> prediction = Prediction::from(row);
    scored_->is_finite &= prediction.has_value();
    return prediction;
  }

  LiveSession session_;
  std::int64_t vocabulary_;
  const Windows* windows_;
  ScoredText* scored_;
};

std::int64_t window_length(const Script& script, const QualityRequest& request,
                           std::optional<std::int64_t> context_limit) {
  const std::int64_t available = std::ssize(script.text());
  if (request.window > context_limit && context_limit)
    throw usage_error("--window {} is past the context limit, {}", *request.window, *context_limit);
  if (const std::int64_t needed = request.window.value_or(kLeastWindow); available < needed) {
    throw usage_error("the text has only {}, and a window takes {}", count_of(available, "token"),
                      needed)
        .with_hint("give a longer one with --text");
  }
  return request.window.value_or(
      std::min({kUsualWindow, available, context_limit.value_or(kUsualWindow)}));
}

}  // namespace

Windows cut_windows(const Script& script, const QualityRequest& request,
                    std::optional<std::int64_t> context_limit) {
  Windows windows{window_length(script, request, context_limit)};
  if (windows.length < kLeastWindow) return windows;
  const std::int64_t available = std::ssize(script.text()) / windows.length;
  if (request.windows > available) {
    throw usage_error("--windows {}: the text has only {} of {} tokens", *request.windows,
                      count_of(available, "window"), windows.length)
        .with_hint("give a longer one with --text");
  }
  const std::int64_t wanted =
      script.text_source() == TokenSource::kText ? kMostScoredOfUsersText : kUsualScoredTokens;
  const std::int64_t count =
      request.windows.value_or(std::min(available, 1 + ((wanted - 1) / windows.scored_in_each())));
  for (std::int64_t i = 0; i < count; ++i) {
    const auto first = script.text().begin() + (i * windows.length);
    TokenIds& window = windows.tokens.emplace_back(first, first + windows.length);
    window.front() = script.start_token().value_or(window.front());
  }
  return windows;
}

void draw_windows(Entrant& entrant, std::uint64_t seed, Windows& windows) {
  LiveSession session = entrant.open_idle(windows.length);
  Random random{seed};
  for (TokenIds& window : windows.tokens) {
    for (std::int64_t next = 1; next < windows.length; ++next) {
      const HeldTensor scores = session.score({next - 1, {window[next - 1]}});
      const auto prediction = Prediction::from(rows_of(scores, entrant.vocabulary()).front());
      if (prediction) window[next] = prediction->token_at(random.unit());
    }
  }
}

std::vector<ScoredText> force_windows(std::span<Entrant* const> entrants, const Windows& windows,
                                      Observer& observer) {
  const std::int64_t window_bytes =
      windows.scored_in_each() * entrants.front()->vocabulary() * std::int64_t{sizeof(float)};
  const std::size_t at_once = entrants.size() == 1
                                  ? windows.tokens.size()
                                  : std::max<std::int64_t>(1, kMostHeldBytes / window_bytes);
  const auto all_work = static_cast<double>(windows.tokens.size() * entrants.size());
  double done = 0;
  std::vector<ScoredText> scored_texts(entrants.size());
  for (std::span left(windows.tokens); !left.empty();) {
    const auto some = left.first(std::min(at_once, left.size()));
    left = left.subspan(some.size());
    std::vector<Row> reference;
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      ScoredText& scored = scored_texts[i];
      std::size_t place = 0;
      const auto take = [&](Row row, const Prediction& prediction) {
        if (i == 0 && entrants.size() > 1) reference.push_back(std::move(row));
        if (i == 0 || place >= reference.size()) return;
        const Prediction expected = *Prediction::from(reference[place++]);
        scored.divergences.push_back(expected.divergence_of(prediction));
        scored.top_agreements.push_back(expected.top() == prediction.top() ? 1 : 0);
      };
      const Nanoseconds start = now();
      entrants[i]->attempt([&] {
        WindowReader reader(*entrants[i], windows, scored);
        for (const TokenIds& window : some) {
          observer.on_progress("scoring", done++ / all_work);
          reader.read(window, take);
        }
      });
      entrants[i]->check_time += now() - start;
    }
  }
  return scored_texts;
}

}  // namespace nnlap
