#pragma once

#include <string>
#include <vector>

// The doctor's built-in model: one fully connected layer, from 1x16 floats to 1x8. Its weights,
// inputs and sums are small whole numbers, which even a backend that computes in f16 or bf16 holds
// exactly. So its outputs are known, and need no second backend as a reference.
namespace nnlap::known_model {

// The contents of a file of each format.
std::string as_tflite();
std::string as_onnx();

// Each sample has other outputs than the one before, and no two neighbours among those are equal.
std::vector<float> input(int sample);
std::vector<float> output(int sample);

}  // namespace nnlap::known_model
