#pragma once

#include <span>
#include <string>

#include "host/report/text/page.h"
#include "host/result/result.h"

// Parts of a result in words, for whichever report needs them.
namespace nnlap {

inline bool has_generated(const Result& result) {
  return result.generation && result.generation->times;
}

// "litert:xnnpack 2.4.1, 1 thread, f32".
std::string describe(const BackendRecord& backend);
std::string describe(const Adapter& adapter);
std::string describe_check(const Result& result);
std::string describe(const OutputExpectation& output, std::size_t samples);

// "1x8, 6 × 2x1x4".
std::string describe_shapes(std::span<const TensorRecord> tensors);

std::string describe(const DeviceInfo& device);
std::string describe_processor(const DeviceInfo& device);

// "1.31× (1.29 to 1.33)".
std::string describe(const RatioEstimate& estimate);

// The line that says what was measured.
void write_title(Page& page, const Result& result, bool with_shapes);

// The results are of one model on one backend.
bool is_shape_sweep(std::span<const Result> results);

// What tells `result` from the others of its command.
std::string row_label(const Result& result, std::span<const Result> sweep);

// The end of a scoped name tells the most. A character is not cut in two.
std::string last_characters(const std::string& name, std::size_t most);

// "slower", or "undecided, within 3%".
std::string describe(Verdict verdict, const RatioEstimate& estimate);

// "12% slower", "same", "undecided, within 3%".
std::string in_words(const RatioEstimate& estimate);

// In one line, why a result has no timing. A cause that a row above gives is not repeated.
std::string describe_absence(const Result& result,
                             std::span<const std::vector<std::string>> rows_above);

// "depth 512, prompt of 128, 64 new tokens". A depth or a prompt of 0 is left out.
std::string describe(const GenerationSetting& setting);

// "at 30 runs a second", or nothing for the plain scenario.
std::string describe(const Scenario& scenario);

}  // namespace nnlap
