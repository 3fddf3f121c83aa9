#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/tensor/tensor_spec.h"

namespace nnlap {

enum class Side : std::uint8_t { kInput, kOutput };

// A model's inputs or its outputs, as users refer to them. It does not own the specs.
struct Ports {
  Side side = Side::kInput;
  std::span<const TensorSpec> specs;

  std::size_t size() const { return specs.size(); }

  // "input" or "output".
  std::string_view noun() const;

  // By name, or else by position. Of several with one name, none is found.
  std::optional<std::size_t> find(std::string_view key) const;
  std::size_t require(std::string_view key) const;

  // "input 'image'".
  std::string label(std::size_t index) const;

  // "its inputs are 'a', 'b'".
  std::string listing() const;

  // Splits NAME=REST where NAME is a port; names may themselves hold '='.
  struct Addressed {
    std::optional<std::size_t> port;
    std::string_view rest;
    std::string_view name;  // As it was written.
  };
  Addressed address(std::string_view argument) const;
};

}  // namespace nnlap
