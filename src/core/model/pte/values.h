#pragma once

#include <optional>
#include <set>
#include <vector>

#include "core/base/error.h"
#include "core/model/pte/program.h"

namespace nnlap::pte {

// The type that ExecuTorch's ScalarType of this number stands for.
ElementType scalar_type(int code);

// Refuses an index that is out of range.
template <typename Entries>
decltype(auto) entry_of(Entries& entries, std::int64_t index) {
  if (index < 0 || index >= std::ssize(entries))
    throw usage_error("the program is damaged: it refers to entry {} of {}", index, entries.size());
  return entries[index];
}

// A method's table of values, which also follows the use that the instructions make of them. A
// tensor that is read before anything has filled it holds what the previous run left: it is state.
class Values {
 public:
  Values(std::span<const FlatTable> tables, GraphAllowance& allowance);

  // Call these in the order of running. A list stands for its tensors.
  void note_input(std::int64_t index);
  void note_read(std::int64_t index);
  void note_write(std::int64_t index);
  bool has_state() const { return has_state_; }

  // Absent for a value of another kind.
  std::optional<MethodPort> as_tensor(std::int64_t index) const;
  std::optional<MethodPort> as_number(std::int64_t index) const;

  // Absent unless the value is a constant of that kind.
  std::optional<double> real_at(std::int64_t index) const;
  std::optional<std::int64_t> integer_at(std::int64_t index) const;

  std::set<ElementType> weight_types() const;  // Of matrices.
  std::set<std::string_view> external_keys() const;

 private:
  struct Entry {
    std::uint8_t kind = 0;
    std::optional<FlatTable> table;
    std::optional<std::string_view> external_key;
    bool is_planned = false;
    bool is_constant = false;
    bool is_filled = false;
    bool is_written = false;
  };

  std::vector<std::int64_t> tensors_in(std::int64_t index) const;

  std::vector<Entry> entries_;
  GraphAllowance* allowance_;
  bool has_state_ = false;
};

}  // namespace nnlap::pte
