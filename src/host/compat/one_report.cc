#include "host/compat/one_report.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "host/compat/measuring.h"
#include "host/report/text/escapes.h"

namespace nnlap::compat {
namespace {

constexpr std::string_view kRule = "===================================\n";
constexpr std::array kOnePhases{"MODEL_LOAD", "PREPARE", "EXECUTE", "PEAK"};
constexpr std::array kMemoryKinds{"RSS", "HWM", "PSS"};

}  // namespace

OneReport::OneReport(const Result& result, std::size_t warmups, std::size_t runs, bool with_memory,
                     bool with_gpu_memory)
    : with_memory_(with_memory), mark_at_start_(result.runner_share.at_start.peak_rss_kb) {
  const auto milliseconds = [](Nanoseconds time) {
    return to_milliseconds(static_cast<double>(time));
  };
  for (const Nanoseconds time : every_run(result)) {
    if (runs_.size() < runs)
      (warmups_.size() < warmups ? warmups_ : runs_).push_back(milliseconds(time));
  }
  summary_ = summarize(runs_);
  load_ = milliseconds(result.find(Phase::kLoad)->time);
  prepare_ = milliseconds(result.find(Phase::kPrepare)->time);
  if (!with_memory) return;

  if (with_gpu_memory && !result.gpu_memory_kb && !result.backend.adapters().empty())
    throw engine_error("nnlap cannot honour --gpumem_poll: this GPU does not tell its memory");
  const std::array uses{*result.find(Phase::kLoad)->memory, *result.find(Phase::kPrepare)->memory,
                        *result.final_memory()};
  for (std::size_t phase = 0; phase < uses.size(); ++phase) {
    const MemoryUse& use = uses.at(phase);
    const std::int64_t gpu = with_gpu_memory && phase == 2 ? result.gpu_memory_kb.value_or(0) : 0;
    memory_[0].at(phase) = use.rss_kb + gpu;
    memory_[1].at(phase) = use.peak_rss_kb + gpu;
    memory_[2].at(phase) = use.pss_kb.value_or(0);
  }
  for (Memory& kind : memory_) kind.back() = std::ranges::max(kind);
}

std::string OneReport::each_run() const {
  std::string text;
  for (const auto& [name, times] : {std::pair("warmup", &warmups_), {"run", &runs_}}) {
    for (std::size_t i = 0; i < times->size(); ++i)
      text += fmt::format("... {} {} takes {:g} ms\n", name, i + 1, (*times)[i]);
  }
  return text;
}

std::string OneReport::block() const {
  std::string text(kRule);
  const std::array times{load_, prepare_, summary_.mean};
  for (std::size_t i = 0; i < times.size(); ++i)
    text += fmt::format("{:12} takes {:.3f} ms\n", kOnePhases.at(i), times.at(i));
  for (const auto& [name, time] : {std::pair("MEAN", summary_.mean),
                                   {"MAX", summary_.max},
                                   {"MIN", summary_.min},
                                   {"GEOMEAN", summary_.geometric_mean}})
    text += fmt::format("- {:9}:  {:.3f} ms\n", name, time);
  text += kRule;
  if (!with_memory_) return text;

  for (std::size_t kind = 0; kind < memory_.size(); ++kind) {
    text += fmt::format("{}\n", kMemoryKinds.at(kind));
    for (std::size_t i = 0; i < kOnePhases.size(); ++i)
      text += fmt::format("- {:12} takes {} kb\n", kOnePhases.at(i), memory_.at(kind).at(i));
    text += kRule;
  }
  const std::int64_t mark = memory_[1].back();
  return text +
         fmt::format(
             "Used Peak Memory : {} kb\n- HWM after run  : {} kb\n- HWM before init: {} kb\n{}",
             mark - mark_at_start_, mark, mark_at_start_, kRule);
}

std::string OneReport::csv(std::string_view model, std::string_view backend) const {
  std::string heading =
      "Model,Backend,ModelLoad_Time,Prepare_Time,Execute_Time_Min,Execute_Time_Max,Execute_Time_"
      "Mean";
  std::string row = fmt::format("{},{},{:g},{:g},{:g},{:g},{:g}", as_csv(model), as_csv(backend),
                                load_, prepare_, summary_.min, summary_.max, summary_.mean);
  for (std::size_t kind = 0; kind < memory_.size(); ++kind) {
    heading +=
        fmt::format(",ModelLoad_{0},Prepare_{0},Execute_{0},Peak_{0}", kMemoryKinds.at(kind));
    row += fmt::format(",{}", fmt::join(memory_.at(kind), ","));
  }
  return fmt::format("{}\n{}\n", heading, row);
}

}  // namespace nnlap::compat
