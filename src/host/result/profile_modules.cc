#include <algorithm>
#include <cctype>

#include "core/base/text.h"
#include "host/result/profile.h"

namespace nnlap {
namespace {

// A number stays with the word before it: "layer.0" is one scope, and "input.13" has none.
std::vector<std::string_view> dotted_parts(std::string_view name) {
  std::vector<std::string_view> parts;
  for (const std::string_view part : tokens(name, ".")) {
    if (!parts.empty() && std::isdigit(static_cast<unsigned char>(part.front())) != 0) {
      parts.back() = {parts.back().begin(), part.end()};
    } else {
      parts.push_back(part);
    }
  }
  return parts;
}

// The scopes around an operator, the outermost first.
std::vector<std::string_view> scopes_of(std::string_view name) {
  // TFLite's converter lists all that it fused. Later names may be those of shared constants.
  name = name.substr(0, name.find(';'));
  std::vector<std::string_view> parts =
      contains(name, "/") ? tokens(name, "/") : dotted_parts(name);
  if (!parts.empty()) parts.pop_back();
  return parts;
}

class ScopeTree {
 public:
  explicit ScopeTree(std::span<const OperatorTime> rows) {
    // An engine makes up the names of its own kernels, so those only join the model's scopes.
    for (const bool of_model : {true, false}) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (rows[row].place.has_value() == of_model) add(row, rows[row], of_model);
      }
    }
  }

  std::vector<ModuleTime> modules() const {
    const Scope* shared = &scopes_.front();
    while (shared->inner.size() == 1) shared = &only_inner(*shared);

    std::vector<ModuleTime> modules;
    std::vector<Pending> pending;
    push_inner(*shared, "", 0, pending);
    while (!pending.empty()) {
      auto [scope, name, depth] = std::move(pending.back());
      pending.pop_back();
      while (scope->rows.empty() && scope->inner.size() == 1) {
        scope = &only_inner(*scope);
        name.append("/").append(scope->name);
      }
      push_inner(*scope, name + "/", depth + 1, pending);
      modules.push_back({std::move(name), depth, scope->count, scope->time, scope->rows});
    }
    return modules;
  }

 private:
  struct Scope {
    std::string_view name;
    std::map<std::string_view, std::size_t> inner;
    std::vector<std::size_t> rows;
    std::int64_t count = 0;
    double time = 0;
  };

  struct Pending {
    const Scope* scope;
    std::string name;
    std::size_t depth;
  };

  void add(std::size_t index, const OperatorTime& row, bool makes_scopes) {
    std::size_t at = 0;
    for (const std::string_view name : scopes_of(row.name)) {
      if (!makes_scopes && !scopes_[at].inner.contains(name)) break;
      at = scopes_[at].inner.try_emplace(name, scopes_.size()).first->second;
      if (at == scopes_.size()) scopes_.push_back({name});
      ++scopes_[at].count;
      scopes_[at].time += row.time;
    }
    scopes_[at].rows.push_back(index);
  }

  const Scope& only_inner(const Scope& scope) const { return scopes_[scope.inner.begin()->second]; }

  // The slowest ends on top. Of equals, that which ran first does.
  void push_inner(const Scope& outer, const std::string& path, std::size_t depth,
                  std::vector<Pending>& pending) const {
    std::vector<const Scope*> inner;
    for (const auto& [name, index] : outer.inner) inner.push_back(&scopes_[index]);
    std::ranges::sort(inner, [](const Scope* a, const Scope* b) {
      return a->time != b->time ? a->time < b->time : a > b;
    });
    for (const Scope* scope : inner)
      pending.push_back({scope, path + std::string(scope->name), depth});
  }

  std::vector<Scope> scopes_{1};
};

}  // namespace

std::vector<ModuleTime> Profile::by_module() const { return ScopeTree(operators).modules(); }

}  // namespace nnlap
