#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "core/model/model.h"

namespace nnlap::tflite {

// A DYNAMIC_UPDATE_SLICE whose start moves with the positions, along one axis.
struct SlotUpdate {
  std::int64_t slots = 0;           // The size of that axis.
  std::int64_t written = 0;         // How many of them it overwrites.
  bool starts_at_position = false;  // Its start is the signature's one position, unchanged.
};

// What a signature does with its positions. No port tells which axis of a cache counts the tokens,
// or what a lone position means, but these uses do.
class PositionUses {
 public:
  // `model` must outlive this.
  PositionUses(const Model& model, std::size_t subgraph, ValueId positions);

  const std::map<const Operator*, SlotUpdate>& updates() const { return updates_; }
  // The numbers of places among which a one-hot, a scatter or a comparison picks by position.
  const std::set<std::int64_t>& ranges() const { return ranges_; }
  // The widths of the masks that it works out or looks up for a softmax.
  const std::set<std::int64_t>& masks() const { return masks_; }

 private:
  // What a value is made of. Each includes those before it.
  enum class Origin : std::uint8_t { kConstants, kLonePosition, kPositions, kAnything };

  Origin origin_of(ValueId id) const;
  bool is_positional(ValueId id) const;
  Shape shape_of(ValueId id) const;  // Empty unless it is fixed.

  void follow(const Operator& op);
  void note_update(const Operator& op);
  void note_range(const Operator& op);
  void note_mask(const Operator& op);

  const Model* model_;
  std::map<ValueId, Origin> origins_;
  std::map<ValueId, const Operator*> joiners_;  // Each makes its value of several.
  std::map<ValueId, std::int64_t> masked_;      // With the width of the mask in each.
  std::map<const Operator*, SlotUpdate> updates_;
  std::set<std::int64_t> ranges_;
  std::set<std::int64_t> masks_;
};

}  // namespace nnlap::tflite
