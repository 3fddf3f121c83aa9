#pragma once

#include <span>

#include "host/report/text/page.h"
#include "host/result/result.h"

namespace nnlap {

// The fields "Accuracy" and "Budget", if the result has them.
void write_accuracy(Page& page, const Result& result);

// A row for each of `order` that has an accuracy, and an empty line; or nothing.
void write_accuracy_table(Page& page, std::span<const Result> results,
                          std::span<const std::size_t> order);

}  // namespace nnlap
