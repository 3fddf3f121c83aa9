#pragma once

#include <filesystem>

#include "host/result/findings.h"
#include "host/tuner/tuned_candidate.h"

// The folder that `nnlap tune` writes. Its recipe.json lists its files with their hashes, so that a
// later tuning replaces only what is still as nnlap wrote it.
namespace nnlap {

// Patterns for the entries that a tuning of this model may make or replace.
std::vector<std::string> tuned_entries(const std::filesystem::path& model);

// Refuses a folder that cannot be written, or in which something of the user's would be lost.
void require_room_for_tuning(const std::filesystem::path& folder,
                             const std::filesystem::path& model);

// Writes the winner's model, plan, recipe and test vectors, and puts their paths into `findings`,
// with that which the report is to have. `chosen` is the winner of `findings`.
void write_tuned(const std::filesystem::path& folder, const Variant& original,
                 const TunedCandidate& chosen, Findings& findings);

// Adds the report to a folder that write_tuned wrote.
void write_tuned_report(const Tuning& tuning, std::string_view page);

}  // namespace nnlap
