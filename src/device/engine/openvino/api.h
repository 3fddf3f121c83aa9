#pragma once

#include <openvino/c/openvino.h>

#include "core/base/handle.h"
#include "core/base/shared_library.h"

// The calls of libopenvino_c.so that nnlap uses, typed by OpenVINO's own header.
namespace nnlap::openvino {

#define NNLAP_OPENVINO(name) NNLAP_IMPORT(name, decltype(::name))

struct Api {
  SharedLibrary library;

  NNLAP_OPENVINO(ov_get_openvino_version);
  NNLAP_OPENVINO(ov_version_free);
  NNLAP_OPENVINO(ov_get_last_err_msg);
  NNLAP_OPENVINO(ov_free);
  NNLAP_OPENVINO(ov_core_create);
  NNLAP_OPENVINO(ov_core_free);
  NNLAP_OPENVINO(ov_core_get_available_devices);
  NNLAP_OPENVINO(ov_available_devices_free);
  NNLAP_OPENVINO(ov_core_get_property);
  NNLAP_OPENVINO(ov_core_set_property);
  NNLAP_OPENVINO(ov_core_read_model);
  NNLAP_OPENVINO(ov_core_compile_model_props);
  NNLAP_OPENVINO(ov_model_free);
  NNLAP_OPENVINO(ov_model_inputs_size);
  NNLAP_OPENVINO(ov_model_outputs_size);
  NNLAP_OPENVINO(ov_model_const_input_by_index);
  NNLAP_OPENVINO(ov_model_const_output_by_index);
  NNLAP_OPENVINO(ov_model_reshape_by_port_indexes);
  NNLAP_OPENVINO(ov_port_get_any_name);
  NNLAP_OPENVINO(ov_output_const_port_free);
  NNLAP_OPENVINO(ov_partial_shape_create_static);
  NNLAP_OPENVINO(ov_partial_shape_free);
  NNLAP_OPENVINO(ov_shape_free);
  NNLAP_OPENVINO(ov_compiled_model_get_property);
  NNLAP_OPENVINO(ov_compiled_model_create_infer_request);
  NNLAP_OPENVINO(ov_compiled_model_free);
  NNLAP_OPENVINO(ov_infer_request_set_input_tensor_by_index);
  NNLAP_OPENVINO(ov_infer_request_set_output_tensor_by_index);
  NNLAP_OPENVINO(ov_infer_request_get_output_tensor_by_index);
  NNLAP_OPENVINO(ov_infer_request_infer);
  NNLAP_OPENVINO(ov_infer_request_start_async);
  NNLAP_OPENVINO(ov_infer_request_wait);
  NNLAP_OPENVINO(ov_infer_request_get_profiling_info);
  NNLAP_OPENVINO(ov_profiling_info_list_free);
  NNLAP_OPENVINO(ov_infer_request_free);
  NNLAP_OPENVINO(ov_tensor_create_from_host_ptr);
  NNLAP_OPENVINO(ov_tensor_create_from_string_array);
  NNLAP_OPENVINO(ov_tensor_get_element_type);
  NNLAP_OPENVINO(ov_tensor_get_shape);
  NNLAP_OPENVINO(ov_tensor_set_shape);
  NNLAP_OPENVINO(ov_tensor_data);
  NNLAP_OPENVINO(ov_tensor_free);

  // Throws if `status` is an error, in OpenVINO's own words.
  void check(ov_status_e status) const {
    if (status != OK) fail(status);
  }

  // Calls `create` with the arguments and a place for its result, and takes that.
  template <typename T, typename Create, typename... Args>
  Handle<T> make(void (*release)(T*), Create create, Args... args) const {
    return Handle<T>::make(release, [&](T** out) { check(create(args..., out)); });
  }

  // Copies and frees a string that OpenVINO allocated.
  std::string take(const char* text) const;

  [[noreturn]] void fail(ov_status_e status) const;
};

#undef NNLAP_OPENVINO

}  // namespace nnlap::openvino
