#pragma once

#include "core/protocol/messages.h"

// What `nnlap doctor` has a runner try. None of these needs an engine.
namespace nnlap {

protocol::ClockSurvey survey_clock();
protocol::SensorSurvey survey_sensors(const CpuSet& cpus);
protocol::CpusTried try_cpus(const CpuSet& cpus);
protocol::Outputs echo(const std::string& text, MemoryFile& outputs);

}  // namespace nnlap
