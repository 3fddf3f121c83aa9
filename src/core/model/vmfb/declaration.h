#pragma once

#include <optional>
#include <string_view>

#include "core/model/model.h"

namespace nnlap::vmfb {

// A type as MLIR spells it: f32, i1, si8, ui8. Integers without a sign are taken as signed.
std::optional<ElementType> mlir_element_type(std::string_view name);

// The inputs and outputs in `sync func @f(%x: tensor<?x8xf32>, %n: i32) -> (%y: tensor<?xi1>)`.
Signature parse_declaration(std::string_view declaration);

}  // namespace nnlap::vmfb
