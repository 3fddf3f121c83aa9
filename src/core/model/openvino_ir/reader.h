#pragma once

#include <span>

#include "core/model/model.h"

// OpenVINO's IR: a graph of layers in XML, whose constants lie in a .bin file of the same name.
namespace nnlap::openvino_ir {

// Whether the file is XML whose root is <net>.
bool matches(std::span<const std::byte> file);

// Parameter, Const and Result layers become values, and all others operators. A body uses its
// caller's operands in place of its own parameters, so its only input is a loop's counter.
Model read(const MappedFile& file);

}  // namespace nnlap::openvino_ir
