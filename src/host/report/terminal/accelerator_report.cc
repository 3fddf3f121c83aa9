#include "host/report/terminal/accelerator_report.h"

#include <algorithm>

#include "core/base/text.h"
#include "host/report/text/phrases.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

std::string share_text(const Delegation& delegation) {
  return fmt::format(
      "{} of {}{}", delegation.delegated, count_of(delegation.operators, "operator"),
      delegation.partitions ? " in " + count_of(*delegation.partitions, "partition") : "");
}

void write_accelerator(Page& page, const Result& result, const std::string& prefix) {
  std::vector<std::string> parts;
  for (const Adapter& adapter : result.backend.adapters()) parts.push_back(describe(adapter));
  if (parts.empty()) return;
  if (result.gpu_memory_kb)
    parts.push_back(format_kilobytes(static_cast<double>(*result.gpu_memory_kb)) +
                    " of its memory");
  if (const auto& settings = result.backend.settings;
      settings && settings->delegation && !result.backend.plan)
    parts.push_back(share_text(*settings->delegation));
  page.field("Adapter", prefix + join(parts),
             result.notices.has(WarningCode::kSoftwareAdapter) ? Tone::kCaution : Tone::kPlain);
  if (const auto& legs = result.backend.legs) {
    page.field("", fmt::format("upload {}, compute {}, download {}", format_time(legs->upload),
                               format_time(legs->compute), format_time(legs->download)));
  }
}

}  // namespace

void write_hardware(Page& page, std::span<const Result> results) {
  page.field("Device", describe(results.front().device));
  for (const Result& result : results) {
    if (result.timing)
      write_accelerator(page, result, results.size() == 1 ? "" : row_label(result, results) + ": ");
  }
}

}  // namespace nnlap
