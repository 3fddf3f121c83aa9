// The C API over EmbeddedModel. No exception leaves it.

#include "core/base/error.h"
#include "core/base/version.h"
#include "device/capi/embedded_model.h"
#include "device/capi/include/nnlap.h"

struct nnlap_session : nnlap::EmbeddedModel {
  using EmbeddedModel::EmbeddedModel;
};

namespace {

using namespace nnlap;  // NOLINT(google-build-using-namespace)
using enum ElementType;

constexpr auto kApiTypes = std::to_array<TypeCode>({{kF16, NNLAP_F16},
                                                    {kBF16, NNLAP_BF16},
                                                    {kF32, NNLAP_F32},
                                                    {kF64, NNLAP_F64},
                                                    {kI8, NNLAP_I8},
                                                    {kI16, NNLAP_I16},
                                                    {kI32, NNLAP_I32},
                                                    {kI64, NNLAP_I64},
                                                    {kU8, NNLAP_U8},
                                                    {kU16, NNLAP_U16},
                                                    {kU32, NNLAP_U32},
                                                    {kU64, NNLAP_U64},
                                                    {kBool, NNLAP_BOOL}});

thread_local std::string last_error;

template <typename Body>
nnlap_status guarded(const Body& body) noexcept {
  try {
    body();
    return NNLAP_OK;
  } catch (const std::exception&) {
    const Error error = current_error();
    last_error = error.hint().empty() ? error.message()
                                      : fmt::format("{}; {}", error.message(), error.hint());
    return error.fault() == Fault::kUsage ? NNLAP_BAD_INPUT : NNLAP_ENGINE_FAILED;
  }
}

template <typename T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw usage_error("`{}` is null", name);
  return pointer;
}

nnlap_tensor tensor_for(const TensorSpec& spec, ElementType type,
                        std::span<const std::int64_t> shape) {
  return {spec.name.c_str(),
          static_cast<nnlap_type>(code_of_type(kApiTypes, type).value_or(NNLAP_OTHER)),
          shape.size(), shape.data()};
}

}  // namespace

nnlap_status nnlap_open_backend(const char* model, const char* signature, const char* backend,
                                nnlap_session** session) {
  return guarded([&] {
    *required(session, "session") = nullptr;
    *session = new nnlap_session(required(model, "model"), signature != nullptr ? signature : "",
                                 backend != nullptr ? backend : "");
  });
}

nnlap_status nnlap_open_plan(const char* model, const char* plan, unsigned flags,
                             nnlap_session** session) {
  return guarded([&] {
    *required(session, "session") = nullptr;
    if ((flags & ~NNLAP_TRUST_PLAN) != 0)
      throw usage_error("`flags` has a bit that this version does not know");
    *session = new nnlap_session(required(model, "model"),
                                 read_plan_file(required(plan, "plan"), flags == NNLAP_TRUST_PLAN));
  });
}

void nnlap_close(nnlap_session* session) { delete session; }

size_t nnlap_input_count(const nnlap_session* session) {
  return session != nullptr ? session->inputs().size() : 0;
}

size_t nnlap_output_count(const nnlap_session* session) {
  return session != nullptr ? session->outputs().size() : 0;
}

nnlap_status nnlap_describe_input(const nnlap_session* session, size_t index, nnlap_tensor* input) {
  return guarded([&] {
    const TensorSpec& spec = required(session, "session")->input(index);
    *required(input, "input") =
        tensor_for(spec, spec.type, spec.shape ? *spec.shape : std::span<const std::int64_t>());
    if (spec.has_fixed_shape() && input->type != NNLAP_OTHER)
      input->bytes = byte_size(spec.type, *spec.shape);
  });
}

nnlap_status nnlap_set_input(nnlap_session* session, size_t index, const nnlap_tensor* input) {
  return guarded([&] {
    if (required(input, "input")->rank > 0) required(input->shape, "input->shape");
    if (input->bytes > 0) required(input->data, "input->data");
    required(session, "session")
        ->set_input(index, {type_of_code(kApiTypes, input->type),
                            Shape(input->shape, input->shape + input->rank),
                            {static_cast<const std::byte*>(input->data), input->bytes}});
  });
}

nnlap_status nnlap_run(nnlap_session* session) {
  return guarded([&] { required(session, "session")->run(); });
}

size_t nnlap_depth(const nnlap_session* session) {
  return session != nullptr ? session->depth() : 0;
}

nnlap_status nnlap_submit(nnlap_session* session) {
  return guarded([&] { required(session, "session")->submit(); });
}

nnlap_status nnlap_receive(nnlap_session* session) {
  return guarded([&] { required(session, "session")->receive(); });
}

nnlap_status nnlap_get_output(nnlap_session* session, size_t index, nnlap_tensor* output) {
  return guarded([&] {
    const TensorView& view = required(session, "session")->output(index);
    *required(output, "output") = tensor_for(session->outputs()[index], view.type, view.shape);
    if (output->type == NNLAP_OTHER) return;
    output->data = view.bytes.data();
    output->bytes = view.bytes.size();
  });
}

const char* nnlap_last_error() { return last_error.c_str(); }

const char* nnlap_warning(const nnlap_session* session) {
  return session == nullptr || session->warning().empty() ? nullptr : session->warning().c_str();
}

const char* nnlap_version() { return kVersion.data(); }
