#pragma once

#if __has_include(<openvino/c/openvino.h>)

#include <functional>
#include <map>
#include <string>

#include "core/plan/engine_facts.h"
#include "core/plan/plan.h"
#include "device/engine/openvino/api.h"

namespace nnlap::openvino {

using Properties = std::map<std::string, std::string>;

inline constexpr const char* kPrecision = "INFERENCE_PRECISION_HINT";

// A virtual device passes the work on to other devices.
bool is_virtual(const BackendSpec& backend);

// What holds the CPU to the backend's threads and precision.
Properties cpu_properties(const BackendSpec& backend);

// A segment's model, first as it was read and then as compiled with its backend's properties.
class LoadedModel {
 public:
  // `on_compiled` gets the devices that a virtual one has chosen.
  LoadedModel(const Api& api, const ov_core_t* core, Segment segment,
              std::function<void(std::string_view)> on_compiled);

  const Api& api() const { return *api_; }
  const Segment& segment() const { return segment_; }

  // Only until it is compiled.
  ov_model_t* uncompiled() const { return model_.get(); }
  std::vector<std::string> input_names() const;
  std::vector<std::string> output_names() const;

  // The backend's own properties go before `defaults`.
  void compile(Properties defaults = {});

  Handle<ov_infer_request_t> make_request() const;

  // On one thread, OpenVINO's plain call reports success when an operator has failed, and leaves
  // the old outputs. This then takes the asynchronous call, which costs a change of threads.
  void infer_with_errors(ov_infer_request_t* request) const;

  std::string property(const char* key) const;
  EffectiveSettings settings() const;

 private:
  template <typename Count, typename PortAt>
  std::vector<std::string> port_names(Count count_ports, PortAt port_at) const;

  const Api* api_;
  const ov_core_t* core_;
  std::function<void(std::string_view)> on_compiled_;
  Segment segment_;
  Properties properties_;
  bool hides_errors_ = false;
  Handle<ov_model_t> model_;
  Handle<ov_compiled_model_t> compiled_;
};

}  // namespace nnlap::openvino

#endif
