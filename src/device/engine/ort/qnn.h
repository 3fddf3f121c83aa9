#pragma once

#include <filesystem>

namespace nnlap::ort {

// Lets the QNN provider find those of Qualcomm's libraries that are in `folder`. An application's
// are on its loader's path, but a kit's lie beside ONNX Runtime, where nothing looks.
void offer_qnn_libraries(const std::filesystem::path& folder);

}  // namespace nnlap::ort
