#pragma once

#include "core/base/notices.h"
#include "core/protocol/messages.h"
#include "host/result/result.h"

// Reasons to distrust a measurement. Pure functions; docs/results.md gives each threshold.
namespace nnlap {

void diagnose_timing(const Timing& timing, Notices& notices);

// The part of diagnose_timing that bears on a race too.
void diagnose_shared_core(double fraction, Notices& notices);

void diagnose_throttling(std::span<const protocol::Block> blocks, Notices& notices);

void diagnose_profile(const Profile& profile, std::span<const protocol::Block> blocks,
                      Notices& notices);

void diagnose_scenario(const Timing& timing, const Scenario& scenario, Notices& notices);

// `activity` is over the timed runs, with all of nnlap's processes counted as its own.
void diagnose_load(const CpuActivity& activity, const DeviceInfo& device, Notices& notices);

void diagnose_threads(const BackendSpec& asked, const EffectiveSettings& effective,
                      Notices& notices);

void diagnose_settings(const EffectiveSettings& effective, int streams, const DeviceInfo& device,
                       Notices& notices);

void diagnose_adapters(std::span<const Adapter> adapters, Notices& notices);

void diagnose_fallback(const EffectiveSettings& effective, std::string_view where,
                       Notices& notices);

}  // namespace nnlap
