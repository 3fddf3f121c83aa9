#pragma once

#include "core/model/openvino_ir/xml.h"
#include "core/tensor/tensor_spec.h"

// The names, types and shapes of an IR's tensors.
namespace nnlap::openvino_ir {

// What one of a layer's output ports says. It always has a shape.
TensorSpec port_spec(XmlElement layer, XmlElement port);

// For a Parameter or a Const, whose own <data> has the last word on type and shape.
TensorSpec declared_spec(XmlElement layer, XmlElement port);

// Renames an output of the model, if its Result layer names it.
void name_result(XmlElement result, TensorSpec& spec);

}  // namespace nnlap::openvino_ir
