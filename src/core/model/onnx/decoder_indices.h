#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/model/model.h"

// Works out the indices that a graph derives from positions, masks and shapes, without running it.
namespace nnlap::onnx {

inline constexpr double kUnknownIndex = std::numeric_limits<double>::quiet_NaN();

// A tensor with at most one axis longer than 1. Only its ends are kept, so that a long mask costs
// no more than a short one.
class IndexList {
 public:
  // `element` gives the number at a place, or kUnknownIndex.
  template <typename Element>
  IndexList(std::int64_t size, const Element& element) : size_(size) {
    const std::int64_t kept = std::min(size, kMostKeptElements);
    for (std::int64_t i = 0; i < kept; ++i)
      kept_.push_back(element(i < kEnd ? i : size - kept + i));
  }

  static IndexList filled(std::int64_t size, double number);

  std::int64_t size() const { return size_; }
  std::span<const double> ends() const { return kept_; }
  bool is_uniform() const { return is_uniform_ || size_ == 1; }
  double at(std::int64_t place) const;  // A uniform list has its number at every place.

 private:
  static constexpr std::int64_t kEnd = kMostKeptElements / 2;

  std::int64_t size_;
  std::vector<double> kept_;
  bool is_uniform_ = false;
};

class IndexTracer {
 public:
  // `specs` are those of infer_values.
  IndexTracer(const Model& model, std::vector<TensorSpec> specs);

  void set(ValueId id, IndexList list);
  void apply(const Operator& op);  // In the order in which they run.

  const IndexList* find(ValueId id) const;
  std::optional<std::int64_t> length_of(ValueId id, std::int64_t axis) const;

  // A Slice's bounds along one axis, as the graph states them. Any may be kUnknownIndex.
  struct Bounds {
    std::int64_t axis;
    double start;
    double end;
  };
  // For the axes on which its step is 1, and whether that is all of them.
  std::pair<std::vector<Bounds>, bool> bounds_of(const Operator& slice) const;

 private:
  std::optional<IndexList> result_of(const Operator& op) const;
  std::optional<IndexList> shape_list(const Operator& op) const;
  std::optional<IndexList> counted(const Operator& op) const;
  std::optional<IndexList> repeated(const Operator& op) const;
  std::optional<IndexList> joined(const Operator& op) const;
  std::optional<IndexList> combined(const Operator& op) const;
  std::optional<IndexList> summed(const Operator& op, const IndexList& list) const;
  std::optional<IndexList> gathered(const Operator& op, const IndexList& list) const;
  std::optional<IndexList> sliced(const Operator& op, const IndexList& list) const;

  double number_of(ValueId id, std::int64_t place = 0) const;
  std::optional<std::int64_t> size_of_list(ValueId id) const;

  std::vector<TensorSpec> specs_;
  std::unordered_map<ValueId, IndexList> lists_;
};

}  // namespace nnlap::onnx
