#include "host/doctor/checklist.h"

namespace nnlap {
namespace {

// A runner's own word on a silent worker tells more than ours, so it must come first.
constexpr Nanoseconds kGrace = 3 * kSecond;

// For work whose time depends on a network or a compiler, and that gives no sign of life meanwhile.
constexpr Nanoseconds kTimeForKit = 1800 * kSecond;
constexpr Nanoseconds kTimeForEngineWork = 300 * kSecond;

Symptom link_failure(const std::string& message, std::string remedy) {
  const std::size_t end = std::min(message.find('\n'), message.size());
  return {Health::kFail, message.substr(0, end), std::move(remedy), {}, message.substr(end)};
}

}  // namespace

bool Checklist::attempt(std::string name, std::string_view remedy,
                        const std::function<Symptom()>& check) {
  const Nanoseconds start = now();
  Symptom symptom{Health::kNotTried, obstacle_};
  if (!has_given_up()) {
    next().on_progress("trying " + name, std::nullopt);
    printed_.clear();
    symptom = contain(check);
  }
  if (symptom.health == Health::kFail) {
    if (symptom.advice.empty()) symptom.advice = remedy;
    if (runner_ != nullptr && !has_given_up()) {
      const Symptom pulse = contain([&] {
        runner_->ask(protocol::ReadClock{});
        return Symptom{};
      });
      if (pulse.health != Health::kPass) give_up("the runner has ended");
    }
  }
  items_.push_back({part_, std::move(name), std::move(symptom), now() - start});
  return items_.back().symptom.health == Health::kPass;
}

Symptom Checklist::contain(const std::function<Symptom()>& check) {
  limit_.emplace(patience_ + kGrace);
  Symptom symptom;
  try {
    symptom = check();
  } catch (const StartError& error) {
    symptom = link_failure(error.message(), error.hint());
  } catch (const DeviceLost& lost) {
    symptom = link_failure(lost.cause().message(), "check the cable or the network");
    give_up("the device was lost");
  } catch (const Interrupted&) {
    interrupted_ = true;
    give_up("interrupted");
    symptom = {Health::kNotTried, obstacle_};
  } catch (const OutOfTime&) {
    symptom = {Health::kFail,
               fmt::format("there was no answer in {:g} s",
                           to_seconds(static_cast<double>(limit_->duration()))),
               "if the device is slow rather than hung, raise --timeout; otherwise restart it"};
    give_up("the device stopped answering");
  } catch (const std::exception&) {
    const Error error = current_error();
    symptom = {Health::kFail, error.message(), error.hint()};
  }
  limit_.reset();
  return symptom;
}

void Checklist::give_up(std::string reason) {
  if (!has_given_up()) obstacle_ = std::move(reason);
}

void Checklist::allow(Nanoseconds time) {
  if (limit_) limit_->renew(std::max(time, patience_ + kGrace));
}

void Checklist::allow_more_time() { allow(0); }

void Checklist::on_kit(std::string_view news) {
  allow(kTimeForKit);
  next().on_kit(news);
}

void Checklist::on_download(std::string_view file, double done) {
  allow(kTimeForKit);
  next().on_download(file, done);
}

void Checklist::on_staging(std::string_view file, double done) {
  // adb pushes an engine's library, of a hundred megabytes perhaps, without a word.
  allow(part_ == CheckupPart::kBackends ? kTimeForEngineWork : 0);
  next().on_staging(file, done);
}

// The only stage that is reported to the checklist is compiling.
void Checklist::on_progress(std::string_view stage, std::optional<double> done) {
  allow(kTimeForEngineWork);
  next().on_progress(stage, done);
}

}  // namespace nnlap
