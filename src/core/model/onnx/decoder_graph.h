#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "core/model/model.h"

// Ways of following a value through a decoder's graph.
namespace nnlap::onnx {

inline constexpr std::string_view kGroupedAttention = "com.microsoft:GroupQueryAttention";

bool is_any_of(const Operator& op, std::initializer_list<std::string_view> types);

// Its result has the elements of its first operand.
bool only_rearranges(const Operator& op);

// The axis of a table along which an operator looks rows up. It may be negative.
std::int64_t lookup_axis(const Operator& op);

// The value of which `id` is only a rearrangement, or else `id`.
ValueId source_of(std::span<const Operator* const> producers, ValueId id);

struct Reading {
  const Operator* op;
  std::size_t operand;
};

class Readers {
 public:
  explicit Readers(const Model& model);

  std::vector<Reading> of(ValueId id) const;

  // Where it ends up, past the operators that only rearrange it or pick from it.
  std::vector<Reading> final_of(ValueId id) const;

 private:
  std::multimap<ValueId, Reading> readings_;
};

}  // namespace nnlap::onnx
