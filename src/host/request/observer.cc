#include "host/request/observer.h"

namespace nnlap {

Observer& silent_observer() {
  static Observer silent;
  return silent;
}

void LossObserver::on_lost(const Error& cause) {
  loss_ = cause;
  next().on_lost(cause);
}

}  // namespace nnlap
