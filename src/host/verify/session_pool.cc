#include "host/verify/session_pool.h"

namespace nnlap {

verify::Evaluator SessionPool::add(std::function<LiveSession()> open,
                                   std::optional<LiveSession> opened) {
  auto slot = std::make_shared<Slot>(std::move(open), std::move(opened));
  if (slot->session) learn_peak(*slot);
  slots_.push_back(slot);
  return [this, slot = std::move(slot)](const Tensors& sample) { return evaluate(slot, sample); };
}

void SessionPool::learn_peak(Slot& slot) {
  slot.peak_kb = slot.session->state().memory.peak_rss_kb;
  largest_kb_ = std::max(largest_kb_, *slot.peak_kb);
}

Tensors SessionPool::evaluate(const std::shared_ptr<Slot>& slot, const Tensors& sample) {
  slots_.remove_if([&](const auto& each) { return each.expired() || each.lock() == slot; });
  slots_.push_back(slot);
  if (!slot->session) {
    make_room(slot->peak_kb.value_or(2 * largest_kb_));
    slot->session = slot->open();
  }
  Tensors outputs = slot->session->outputs_for(sample);
  if (!std::exchange(slot->has_run, true)) learn_peak(*slot);  // Engines put work off until then.
  return outputs;
}

void SessionPool::make_room(std::int64_t kb) {
  for (const auto& each : slots_) {
    if (const auto slot = each.lock(); slot && slot->session) kb += slot->peak_kb.value_or(0);
  }
  for (const auto& each : slots_) {
    const auto slot = each.lock();
    if (limit_.holds(kb) || !slot || !slot->session || !slot->open) continue;
    slot->session.reset();
    kb -= slot->peak_kb.value_or(0);
  }
}

}  // namespace nnlap
