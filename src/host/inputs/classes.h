#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/notices.h"
#include "host/inputs/written_labels.h"

// From the numbers and names that people give classes to indices into a model's scores. Each
// function refuses what could be meant in two ways. `classes` is the model's number of them, or the
// largest i32 if that is unknown.
namespace nnlap {

// By sample. A class's name stands for its place in alphabetical order.
std::vector<std::int32_t> classes_of_written(const WrittenLabels& labels, std::int64_t classes,
                                             Notices& notices);

// By sample, from the first folder of its name. `folders` has those that hold no sample too.
std::vector<std::int32_t> classes_of_folders(std::span<const std::string> names,
                                             std::span<const std::string> folders,
                                             std::int64_t classes, Notices& notices);

}  // namespace nnlap
