#pragma once

#include <string_view>

namespace nnlap {

// Hears how the making of a kit goes.
class KitObserver {
 public:
  KitObserver() = default;
  KitObserver(const KitObserver&) = delete;
  KitObserver& operator=(const KitObserver&) = delete;
  virtual ~KitObserver() = default;

  // `news` is a sentence for the user, such as what is about to be downloaded.
  virtual void on_kit(std::string_view /*news*/) {}

  // `done` is the share of the file that has arrived, from 0 to 1.
  virtual void on_download(std::string_view /*file*/, double /*done*/) {}
};

}  // namespace nnlap
