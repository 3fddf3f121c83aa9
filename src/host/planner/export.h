#pragma once

#include <filesystem>

#include "host/result/result.h"
#include "host/workload/workload.h"

namespace nnlap {

// Makes the folders on the way, and replaces the file all at once.
void copy_model_file(const std::filesystem::path& from, const std::filesystem::path& to);

// Refuses a folder that an export could not be written to, or whose files it might overwrite. An
// earlier export may be replaced.
void require_exportable(const std::filesystem::path& folder, const std::string& model);

// Writes what it takes to run `plan` without nnlap: a model file for each segment, and
// settings.json, which has each engine's own settings and how the files join.
void export_plan(const std::filesystem::path& folder, const Workload& workload, const Plan& plan,
                 const Result& result);

}  // namespace nnlap
