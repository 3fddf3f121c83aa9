#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/plan/backend_spec.h"
#include "core/plan/generation.h"
#include "core/system/adapters.h"
#include "core/system/cpu_set.h"
#include "core/tensor/element_type.h"

// What engines say of themselves, in a form that needs no engine to read.
namespace nnlap {

// Known without loading the engine.
struct EngineFacts {
  std::string name;
  std::vector<std::string> variants;      // For the CPU, the default first.
  std::vector<std::string> accelerators;  // Its other variants that nnlap knows by name.
  bool has_more_variants = false;         // Only the loaded engine can tell which.
  std::vector<std::string> formats;       // The files that it opens itself.
  std::vector<std::string> home_formats;  // Those for which it is the default.
  std::string plainest;                   // The backend spec that changes a model least.
  std::string how_to_get;
  std::vector<std::string> single_threaded;  // The variants that have no use for more threads.
  // Patterns for the engine's files in site-packages that a device needs, the library first. Empty
  // if the engine needs more than files.
  std::vector<std::string> files;
  std::vector<std::string> accelerator_files;  // What its variants that are not the CPU's add.
  bool installed = false;

  bool is_for_cpu(std::string_view variant) const {
    return std::ranges::count(variants, variant) != 0;
  }
  bool opens(std::string_view format) const { return std::ranges::count(formats, format) != 0; }
};

// Refuses an unknown name.
const EngineFacts& find_engine(std::span<const EngineFacts> engines, const std::string& name);

// With the variant and the number of threads filled in, and any CPUs as a list. Refuses an unknown
// variant.
BackendSpec with_defaults(BackendSpec spec, const EngineFacts& engine,
                          std::span<const Cluster> clusters);

struct EngineIdentity {
  std::string version;
  std::string library;
  std::optional<Adapter> adapter;
};

// How much of a graph a delegate took. The rest falls back to the engine's own kernels.
struct Delegation {
  int operators = 0;
  int delegated = 0;
  std::optional<int> partitions;
  std::string delegate;
  std::vector<std::string> causes;  // The kinds of operator that it refused.
  std::string remedy;               // For what fell back, where the engine knows a better one.
};

// Where an accelerator's run goes, in nanoseconds.
struct LegTimes {
  double upload = 0;
  double compute = 0;
  double download = 0;
};

// The settings of a prepared session, read back from the engine wherever it tells.
struct EffectiveSettings {
  int threads = 1;
  std::optional<ElementType> float_type;  // Absent if floats keep the model's own type.
  bool emulates_integers = false;         // Its quantised operators compute in that type too.
  std::optional<Delegation> delegation;
  bool loads_in_prepare = false;  // The engine has no step that only loads.
  std::map<std::string, std::string> details;
  std::map<std::string, std::string> native;  // What the engine was told, in its own words.
  std::optional<DecoderSettings> decoder;

  // A plan's segments. The fields below are set only in a segment's settings.
  std::vector<EffectiveSettings> segments;
  std::vector<int> cpus;  // Empty if it is not pinned.
  // Inputs from other segments that are copied, not shared.
  std::vector<std::size_t> copied_inputs;

  // Of one among `count` segments; or the whole's, if the session did not run in those segments.
  const EffectiveSettings& of_segment(std::size_t index, std::size_t count) const {
    return segments.size() == count ? segments[index] : *this;
  }
};

}  // namespace nnlap
