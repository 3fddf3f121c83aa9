#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/base/shared_library.h"

// The calls and layouts of onert's C API that nnlap uses. The wheel has no headers.
namespace nnlap::onert {

struct RuntimeSession;

using Status = int;
inline constexpr Status kOutputTooSmall = 5;

struct TensorInfo {
  int type = 0;
  std::int32_t rank = 0;
  std::array<std::int32_t, 6> dimensions{};
};
static_assert(sizeof(TensorInfo) == 32);

struct Api {
  using Index = std::uint32_t;

  SharedLibrary library;

  NNLAP_IMPORT(nnfw_create_session, Status(RuntimeSession**));
  NNLAP_IMPORT(nnfw_close_session, void(RuntimeSession*));
  NNLAP_IMPORT(nnfw_query_info_u32, Status(RuntimeSession*, int, std::uint32_t*));
  NNLAP_IMPORT(nnfw_load_model_from_file, Status(RuntimeSession*, const char*));
  NNLAP_IMPORT(nnfw_input_tensorinfo, Status(RuntimeSession*, Index, TensorInfo*));
  NNLAP_IMPORT(nnfw_output_tensorinfo, Status(RuntimeSession*, Index, TensorInfo*));
  NNLAP_IMPORT(nnfw_set_input_tensorinfo, Status(RuntimeSession*, Index, const TensorInfo*));
  NNLAP_IMPORT(nnfw_prepare, Status(RuntimeSession*));
  NNLAP_IMPORT(nnfw_set_input, Status(RuntimeSession*, Index, int, const void*, std::size_t));
  NNLAP_IMPORT(nnfw_set_output, Status(RuntimeSession*, Index, int, void*, std::size_t));
  NNLAP_IMPORT(nnfw_run, Status(RuntimeSession*));
};

}  // namespace nnlap::onert
