#include "device/engine/executorch/plugin/calls.h"

#include <executorch/extension/module/module.h>
#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/platform/runtime.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <new>
#include <vector>

#include "device/engine/executorch/plugin/thread_pool.h"
#include "device/engine/executorch/plugin/tracer.h"

namespace {

namespace et = executorch::runtime;
namespace aten = executorch::aten;
using executorch::extension::Module;
using nnlap::et_plugin::Tracer;

const char* name_of(et::Error error) { return error == et::Error::Ok ? nullptr : to_string(error); }

int code_of(aten::ScalarType type) { return static_cast<int>(type); }

// No exception may reach the runner.
template <typename Body>
const char* guarded(const Body& body) {
  try {
    return name_of(body());
  } catch (const std::bad_alloc&) {
    return name_of(et::Error::MemoryAllocationFailed);
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "%s\n", exception.what());
    return name_of(et::Error::Internal);
  }
}

void log_errors(et_timestamp_t /*time*/, et_pal_log_level_t level, const char* /*file*/,
                const char* /*function*/, std::size_t /*line*/, const char* message,
                std::size_t /*length*/) {
  // After a kernel's own complaint comes a line for each of its arguments, which would bury it.
  if (std::string_view(message).starts_with("arg ")) return;
  if (level == kError || level == kFatal) std::fprintf(stderr, "%s\n", message);
}

void start_runtime() {
  [[maybe_unused]] static const bool kStarted = [] {
    et::runtime_init();
    return et::register_pal(et::PalImpl::create(log_errors, __FILE__));
  }();
}

// Sets the option unless `value` is negative, and then reads it back.
template <typename T>
et::Error settle_xnnpack_option(et::BackendOption option, int& value) {
  constexpr const char* kBackend = "XnnpackBackend";
  option.value = static_cast<T>(value);
  et::Error error = value < 0 ? et::Error::Ok : et::set_option(kBackend, {&option, 1});
  if (error == et::Error::Ok) error = et::get_option(kBackend, {&option, 1});
  value = std::get<T>(option.value);
  return error;
}

}  // namespace

struct EtSession {
  // A tensor in the caller's memory.
  class Input {
   public:
    Input(const et::TensorInfo& declared, const std::int32_t* sizes, void* data)
        : sizes_(sizes, sizes + declared.sizes().size()),
          order_(declared.dim_order().begin(), declared.dim_order().end()),
          strides_(sizes_.size()),
          tensor_(declared.scalar_type(), std::ssize(sizes_), sizes_.data(), data, order_.data(),
                  strides_.data()) {
      std::int64_t stride = 1;
      for (std::size_t i = order_.size(); i-- > 0;) {
        strides_[order_[i]] = static_cast<aten::StridesType>(stride);
        stride *= std::max(sizes_[order_[i]], 1);
      }
    }

    et::EValue value() { return aten::Tensor(&tensor_); }

   private:
    std::vector<aten::SizesType> sizes_;
    std::vector<aten::DimOrderType> order_;
    std::vector<aten::StridesType> strides_;
    aten::TensorImpl tensor_;
  };

  std::unique_ptr<Tracer> tracer;
  std::unique_ptr<Module> module;
  et::Method* method = nullptr;
  std::map<std::size_t, Input> inputs;  // By position.
};

const char* nnlap_et_configure(EtOptions* options) {
  return guarded([&] {
    start_runtime();
    auto* const pool = executorch::extension::threadpool::get_threadpool();
    if (pool == nullptr) return et::Error::NotSupported;
    // A pool that has the right size already would keep its threads, and they their CPUs.
    pool->_unsafe_reset_threadpool(1);
    pool->_unsafe_reset_threadpool(options->threads);
    options->threads = static_cast<int>(pool->get_thread_count());
    const et::Error error =
        settle_xnnpack_option<int>({"workspace_sharing_mode"}, options->workspace_sharing_mode);
    if (error != et::Error::Ok) return error;
    return settle_xnnpack_option<bool>({"weight_cache_enabled"}, options->weight_cache_enabled);
  });
}

const char* nnlap_et_open(const char* path, const char* const* weights, EtListener listener,
                          EtSession** session) {
  return guarded([&] {
    start_runtime();
    EtSession& opened = *(*session = new EtSession);
    if (listener.hear != nullptr) opened.tracer = std::make_unique<Tracer>(listener);
    std::vector<std::string> weight_files;
    while (*weights != nullptr) weight_files.emplace_back(*weights++);
    opened.module = std::make_unique<Module>(path, std::move(weight_files));
    return opened.module->load();
  });
}

const char* nnlap_et_load_method(EtSession* session, const char* name) {
  return guarded([&] {
    const et::Error error = session->module->load_method(name, nullptr, session->tracer.get());
    if (error != et::Error::Ok) return error;
    session->method = session->module->method(name).get();
    // This counts as setting each argument that is no tensor to the value that it must have.
    std::vector<et::EValue> arguments(session->method->inputs_size());
    return session->method->get_inputs(arguments.data(), arguments.size());
  });
}

void nnlap_et_close(EtSession* session) { delete session; }

const char* nnlap_et_set_input(EtSession* session, std::size_t position, const std::int32_t* sizes,
                               void* data) {
  return guarded([&] {
    const auto declared = session->method->method_meta().input_tensor_meta(position);
    if (!declared.ok()) return declared.error();
    session->inputs.erase(position);
    session->inputs.try_emplace(position, *declared, sizes, data);
    return et::Error::Ok;
  });
}

const char* nnlap_et_set_output(EtSession* session, std::size_t position, void* data,
                                std::size_t size) {
  return name_of(session->method->set_output_data_ptr(data, size, position));
}

const char* nnlap_et_run(EtSession* session) {
  return guarded([&] {
    if (session->tracer) session->tracer->start_run();
    for (auto& [position, input] : session->inputs) {
      const et::Error error = session->method->set_input(input.value(), position);
      if (error != et::Error::Ok) return error;
    }
    return session->method->execute();
  });
}

EtOutput nnlap_et_output(EtSession* session, std::size_t position) {
  using enum aten::ScalarType;
  const et::EValue& value = session->method->get_output(position);
  const auto& number = value.payload.copyable_union;
  if (value.isInt()) return {.type = code_of(Long), .data = &number.as_int};
  if (value.isBool()) return {.type = code_of(Bool), .data = &number.as_bool};
  if (value.isDouble()) return {.type = code_of(Double), .data = &number.as_double};
  const aten::Tensor& tensor = value.toTensor();
  return {code_of(tensor.scalar_type()), tensor.sizes().size(), tensor.sizes().data(),
          tensor.const_data_ptr()};
}
