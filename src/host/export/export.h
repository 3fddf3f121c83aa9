#pragma once

#include <filesystem>

#include "host/export/folder.h"
#include "host/result/result.h"
#include "host/workload/setup.h"

// The export module writes a plan in a form that needs no nnlap. Call require_exportable (folder.h)
// before anything is measured, and export_plan once a plan is chosen.
namespace nnlap {

// Makes the folders on the way, and replaces the file all at once.
void copy_model_file(const std::filesystem::path& from, const std::filesystem::path& to);

// Writes a model file for each segment; settings.json, which has each engine's own settings and how
// the files join; test vectors; and run.py, which holds the segments to them. The vectors cost one
// opening of the plan, and one run.
void export_plan(const std::filesystem::path& folder, const Setup& setup, const Plan& plan,
                 const Result& result);

}  // namespace nnlap
