#pragma once

#include <algorithm>

#include "host/request/request.h"

namespace nnlap {

// The time that a search may take, from this object's making. Progress is told as a share of it.
class Budget : public ForwardingObserver {
 public:
  Budget(Nanoseconds total, Observer& next) : ForwardingObserver(next), total_(total) {}

  Nanoseconds spent() const { return now() - start_; }

  void on_pause(Nanoseconds duration) override {
    start_ += duration;
    next().on_pause(duration);
  }
  void on_progress(std::string_view stage, std::optional<double> /*done*/) override {
    report(stage);
  }

  bool has_spent(double share) const {
    return static_cast<double>(spent()) >= share * static_cast<double>(total_);
  }

  // The time left until this share of the budget is spent.
  Nanoseconds left_until(double share) const {
    return std::max<Nanoseconds>(0, part(share) - spent());
  }
  Nanoseconds part(double share) const {
    return static_cast<Nanoseconds>(share * static_cast<double>(total_));
  }

  // Sets time aside for what must come last.
  void reserve(Nanoseconds time) { reserved_ = time; }

  // Without what is reserved, and without a margin for steps that take longer than expected.
  Nanoseconds left() const { return std::max<Nanoseconds>(0, left_until(kUsable) - reserved_); }
  bool affords(Nanoseconds time) const { return time < left(); }

  void report(std::string_view stage) const {
    next().on_progress(stage,
                       std::min(1.0, static_cast<double>(spent()) / static_cast<double>(total_)));
  }

 private:
  static constexpr double kUsable = 0.97;

  Nanoseconds total_;
  Nanoseconds start_ = now();
  Nanoseconds reserved_ = 0;
};

}  // namespace nnlap
