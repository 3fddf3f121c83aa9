#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/model/model.h"

// Changes where the tensors of a ModelProto keep their data. The message is the model's own, or a
// cut of it.
namespace nnlap::onnx {

// Each tensor holds its own data.
std::string with_weights_inside(const Model& model, std::string_view message);

// ONNX Runtime refuses weights that links take out of the folder in which it is told to look.
struct Relocated {
  std::string message;           // It names the weight files by their real paths from `folder`.
  std::filesystem::path folder;  // The smallest that holds them all.
};
Relocated with_links_followed(const Model& model, std::string_view message);

}  // namespace nnlap::onnx
