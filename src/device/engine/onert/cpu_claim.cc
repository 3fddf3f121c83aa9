#include "device/engine/onert/cpu_claim.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/system/paused_cores.h"
#include "core/system/sysfs.h"
#include "core/system/threads.h"

namespace nnlap::onert {
namespace {

constexpr const char* kThreadName = "nnlap-onert";

struct CpuTraits {
  std::size_t strength = 0;  // Its cluster's place, from the weakest.
  int core = 0;              // The first of the CPUs that share its core.
};

class ClaimLedger {
 public:
  static ClaimLedger& of_process() {
    static auto* const kLedger = new ClaimLedger;  // An app may close a session as it exits.
    return *kLedger;
  }

  // `claim` gets the CPUs, and must stay where it is until it is released.
  void grant(CpuSet& claim, const CpuSet& range, int count) {
    const std::scoped_lock lock(mutex_);
    claim = choose(range, count);
    claims_.push_back(&claim);
    confine_threads();
  }

  // The threads stay where they are, since the next claim is likely to be the same.
  void release(const CpuSet& claim) {
    const std::scoped_lock lock(mutex_);
    std::erase(claims_, &claim);
  }

  void begin_watch(int thread) {
    const std::scoped_lock lock(mutex_);
    starters_.insert(thread);
  }

  // The thread must have its own name again. Returns the watch's number.
  std::uint64_t end_watch(int thread) {
    const std::scoped_lock lock(mutex_);
    starters_.erase(thread);
    may_have_threads_ = true;
    // New threads are on their starter's CPUs, which need not be those of the others.
    if (claims_.size() != 1 || *claims_.front() != confined_to_) confined_to_.clear();
    return ++watches_;
  }

  void catch_up_with(std::uint64_t watch) {
    const std::scoped_lock lock(mutex_);
    if (watch <= listed_watches_) return;
    find_threads();
    confine_threads();
  }

  bool may_have_threads() const { return may_have_threads_; }

 private:
  void find_threads() {
    threads_ = list_threads();
    std::erase_if(threads_, [&](int id) {
      const auto name = read_optional_text(fmt::format("/proc/self/task/{}/comm", id));
      return starters_.contains(id) || trim(name.value_or("")) != kThreadName;
    });
    may_have_threads_ = !threads_.empty();
    listed_watches_ = watches_;
    confined_to_.clear();
  }

  CpuSet claimed() const {
    std::set<int> cpus;
    for (const CpuSet* claim : claims_) cpus.insert(claim->begin(), claim->end());
    return {cpus.begin(), cpus.end()};
  }

  void learn(const CpuSet& range) {
    if (std::ranges::all_of(range, [&](int cpu) { return traits_.contains(cpu); })) return;
    std::set<int> all(range.begin(), range.end());
    for (const auto& [cpu, traits] : traits_) all.insert(cpu);
    const std::vector<Cluster> clusters = clusters_of({all.begin(), all.end()});
    for (std::size_t strength = 0; strength < clusters.size(); ++strength) {
      for (const int cpu : clusters[strength].cpus) {
        const auto siblings =
            parse_cpu_list(read_cpu_attribute(cpu, "topology/thread_siblings_list").value_or(""));
        traits_[cpu] = {strength, siblings ? siblings->front() : cpu};
      }
    }
  }

  CpuSet choose(const CpuSet& range, int count) {
    learn(range);
    const CpuSet busy = claimed();
    CpuSet free;
    std::ranges::set_difference(range, busy, std::back_inserter(free));
    if (std::ssize(free) < count) return range;

    std::set<int> busy_cores;
    for (const int cpu : busy) busy_cores.insert(traits_[cpu].core);
    const int here = sched_getcpu();
    const auto merit = [&](int cpu) {
      const CpuTraits& traits = traits_[cpu];
      return std::tuple(!busy_cores.contains(traits.core), traits.strength, cpu == here,
                        std::ranges::binary_search(confined_to_, cpu));
    };
    CpuSet chosen;
    while (std::ssize(chosen) < count) {
      const int best = chosen.emplace_back(std::ranges::max(free, {}, merit));
      busy_cores.insert(traits_[best].core);
      std::erase(free, best);
    }
    std::ranges::sort(chosen);
    return chosen;
  }

  // A device that pauses a core also frees the threads that were pinned to it.
  void confine_threads() {
    CpuSet cpus = claimed();
    if (cpus.empty() || (cpus == confined_to_ && !cores_can_pause())) return;
    // Threads that need not move are left for a watched call's own session to catch up with.
    const bool can_wait = cpus == confined_to_ && starters_.contains(gettid());
    if (listed_watches_ < watches_ && !can_wait) find_threads();
    for (const int thread : threads_) std::ignore = try_to_pin(cpus, thread);
    confined_to_ = std::move(cpus);
  }

  std::mutex mutex_;
  std::vector<const CpuSet*> claims_;
  std::map<int, CpuTraits> traits_;
  std::set<int> starters_;  // Callers, which have our name only during a watch.
  std::vector<int> threads_;
  CpuSet confined_to_;
  std::uint64_t watches_ = 0;         // That have ended.
  std::uint64_t listed_watches_ = 0;  // That had ended when `threads_` was listed.
  std::atomic_bool may_have_threads_ = false;
};

}  // namespace

CpuClaim::CpuClaim(const CpuSet& range, int count) {
  const CpuSet own = running_cpus();
  CpuSet both;
  std::ranges::set_intersection(range, own, std::back_inserter(both));
  ClaimLedger::of_process().grant(cpus_, both.empty() ? own : both, count);
  pin_.emplace(cpus_);
}

CpuClaim::~CpuClaim() { ClaimLedger::of_process().release(cpus_); }

ThreadCensus::Watch::Watch(ThreadCensus& census) : census_(&census) {
  ClaimLedger::of_process().begin_watch(gettid());
  prctl(PR_GET_NAME, own_name_.data());
  prctl(PR_SET_NAME, kThreadName);
}

ThreadCensus::Watch::~Watch() {
  prctl(PR_SET_NAME, own_name_.data());
  census_->unlisted_ = ClaimLedger::of_process().end_watch(gettid());
}

void ThreadCensus::catch_up() {
  if (unlisted_) ClaimLedger::of_process().catch_up_with(*unlisted_);
  unlisted_.reset();
}

bool ThreadCensus::may_be_any() { return ClaimLedger::of_process().may_have_threads(); }

}  // namespace nnlap::onert
