#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "core/base/limits.h"

namespace nnlap {

// For sax_parse. It builds what the library would, and throws as it would, but stops at the limits:
// the library recurses over nesting, and looks for an ordered object's keys one by one.
template <typename Json>
class BoundedJsonBuilder : public nlohmann::detail::json_sax_dom_parser<Json> {
  using Base = nlohmann::detail::json_sax_dom_parser<Json>;

 public:
  using Base::Base;

  bool start_object(std::size_t size) { return enter() && Base::start_object(size); }
  bool start_array(std::size_t size) { return enter() && Base::start_array(size); }
  bool end_object() { return leave() && Base::end_object(); }
  bool end_array() { return leave() && Base::end_array(); }

  bool key(std::string& name) {
    limits::kKeys.require(++keys_by_level_.back());
    return Base::key(name);
  }

 private:
  bool enter() {
    keys_by_level_.push_back(0);
    limits::kNesting.require(keys_by_level_.size());
    return true;
  }

  bool leave() {
    keys_by_level_.pop_back();
    return true;
  }

  std::vector<std::size_t> keys_by_level_;
};

}  // namespace nnlap
