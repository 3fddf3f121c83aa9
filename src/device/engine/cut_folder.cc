#include "device/engine/cut_folder.h"

namespace nnlap {
namespace {

CutFolder*& outermost_cut_folder() {
  thread_local CutFolder* folder = nullptr;
  return folder;
}

}  // namespace

CutFolder::CutFolder() : owner_(outermost_cut_folder()) {
  if (owner_ == nullptr) owner_ = outermost_cut_folder() = this;
}

CutFolder::~CutFolder() {
  if (owner_ == this) outermost_cut_folder() = nullptr;
}

std::filesystem::path CutFolder::path() {
  std::optional<TemporaryFolder>& folder = owner_->folder_;
  if (!folder) folder.emplace();
  return folder->path();
}

}  // namespace nnlap
