#pragma once

#include <functional>
#include <string>

#include "core/base/time_limit.h"
#include "host/request/observer.h"
#include "host/result/checkup.h"
#include "host/transport/runner.h"

namespace nnlap {

inline Symptom passed(std::string detail) { return {Health::kPass, std::move(detail)}; }

// `cost` follows "so", as in "so results do not tell the battery's level".
inline Symptom absent(std::string detail, std::string cost) {
  return {Health::kAbsent, std::move(detail), std::move(cost)};
}

// A runner could not be started. The lines after the first are whatever its link printed.
class StartError : public Error {
 public:
  explicit StartError(const Error& cause) : Error(cause) {}
};

// Makes checks one after another, and keeps how each came out. No check can end the checkup, or
// hold it up for long. It is the observer of the doctor's runners, so as to hear their signs of
// life and what they print.
class Checklist : public ForwardingObserver {
 public:
  // `patience` is how long a runner waits for a worker.
  Checklist(Observer& next, Nanoseconds patience) : ForwardingObserver(next), patience_(patience) {}

  void begin(CheckupPart part) { part_ = part; }

  // `check` fails by throwing an Error, whose hint is the remedy; `remedy` serves if it has none.
  // Returns whether the check passed.
  bool attempt(std::string name, std::string_view remedy, const std::function<Symptom()>& check);

  // No later check is tried. The first reason stands.
  void give_up(std::string reason);
  bool has_given_up() const { return !obstacle_.empty(); }

  // After each failure, `runner` is asked whether it is still there.
  void watch(Runner& runner) { runner_ = &runner; }

  // For a check that has done one slow thing, and goes on to another.
  void allow_more_time();

  // By engines, and by programs on stdout, since the current check began.
  const std::string& printed() const { return printed_; }

  const std::vector<CheckupItem>& items() const { return items_; }
  bool was_interrupted() const { return interrupted_; }

  void on_kit(std::string_view news) override;
  void on_download(std::string_view file, double done) override;
  void on_staging(std::string_view file, double done) override;
  void on_progress(std::string_view stage, std::optional<double> done) override;
  void on_log(std::string_view text) override { printed_ += text; }
  void on_print(const protocol::Printed& printed) override {
    if (!printed.to_stderr) printed_ += printed.text;
  }

 private:
  Symptom contain(const std::function<Symptom()>& check);
  void allow(Nanoseconds time);

  Nanoseconds patience_;
  CheckupPart part_ = CheckupPart::kRunner;
  Runner* runner_ = nullptr;
  std::optional<TimeLimit> limit_;  // During a check.
  std::string obstacle_;
  std::string printed_;
  std::vector<CheckupItem> items_;
  bool interrupted_ = false;
};

}  // namespace nnlap
