#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/tensor_spec.h"

namespace nnlap {

enum class Side : std::uint8_t { kInput, kOutput };

// One of a model's inputs or outputs: the only port that has `name` for its name, or else for its
// alias, or else the port at `index`.
struct PortSelector {
  std::string name;
  std::optional<std::size_t> index;

  static PortSelector at(std::size_t index) { return {"", index}; }

  // A key that is a number selects by position, unless a port has that number for a name.
  static PortSelector of_key(std::string_view key);

  std::string text() const;
};

// A value, and the port that the value is for. Both names and values may hold '=', so only a model
// can settle how A=B=C divides: the first of `named` whose port exists wins, and failing that,
// `unnamed`. At least one of the two is present.
template <typename Value>
struct Addressed {
  struct Named {
    PortSelector port;
    Value value;
  };

  std::vector<Named> named;
  std::optional<Value> unnamed;

  static Addressed to(PortSelector port, Value value) {
    return {{{std::move(port), std::move(value)}}, std::nullopt};
  }
  static Addressed to_any(Value value) { return {{}, std::move(value)}; }
};

// An Addressed value, settled for one model. `value` points into the Addressed.
template <typename Value>
struct Resolved {
  std::optional<std::size_t> port;
  const Value* value = nullptr;
};

// A model's inputs or its outputs, as users refer to them. The specs must outlive this view.
struct Ports {
  Side side = Side::kInput;
  std::span<const TensorSpec> specs;

  std::size_t size() const { return specs.size(); }

  // "input" or "output".
  std::string_view noun() const;

  std::optional<std::size_t> find(const PortSelector& selector) const;
  std::size_t require(const PortSelector& selector) const;

  // For the keys that tensors have in files; see PortSelector::of_key.
  std::optional<std::size_t> find(std::string_view key) const;
  std::size_t require(std::string_view key) const;

  // Throws if the value needs a port, and the model has none of those named.
  template <typename Value>
  Resolved<Value> resolve(const Addressed<Value>& addressed) const {
    for (const auto& reading : addressed.named) {
      if (const auto port = find(reading.port)) return {port, &reading.value};
    }
    if (!addressed.unnamed) throw_missing(addressed.named.front().port);
    return {std::nullopt, &*addressed.unnamed};
  }

  // "input 'image'".
  std::string label(std::size_t index) const;

  // "its inputs are 'a', 'b'".
  std::string listing() const;

 private:
  [[noreturn]] void throw_missing(const PortSelector& selector) const;
};

}  // namespace nnlap
