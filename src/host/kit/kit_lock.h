#pragma once

#include <filesystem>

#include "core/base/file.h"
#include "host/kit/observer.h"

namespace nnlap {

// The right to replace one kit, which one command holds at a time. A command that only reads the
// kit takes no lock: it finds the old kit or the new one, and never a part.
class KitLock {
 public:
  // Waits for any other holder, with a word to the observer.
  KitLock(std::filesystem::path kit, KitObserver& observer);

  // `draft` must be on the kit's file system. The earlier kit may be left at that path.
  void replace_with(const std::filesystem::path& draft) const;

 private:
  std::filesystem::path beside(std::string_view suffix) const;

  std::filesystem::path kit_;
  FileDescriptor lock_;
};

}  // namespace nnlap
