#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/folders.h"
#include "core/base/mapped_file.h"
#include "host/inputs/given.h"

namespace nnlap::compat {

// IREE's tools read one file piece by piece: @FILE from its start, +FILE from where the last read
// ended, and *FILE.npy all the arrays that are left. Each piece becomes a file of its own, which
// lasts as long as this object.
class IreeInputs {
 public:
  explicit IreeInputs(std::span<const std::string> arguments);

  const std::vector<TensorRequest>& requests() const { return requests_; }

  // The user's files that were read in pieces.
  std::vector<std::string> divided_files() const;

 private:
  struct Cursor {
    MappedFile file;
    std::size_t next = 0;  // An array of a .npy file, or else a byte.
  };

  Cursor& cursor_in(const std::string& path, char sign);
  void add_arrays(char sign, const std::string& path);
  void add_bytes(std::string_view type, char sign, const std::string& path);
  std::filesystem::path save(std::span<const std::byte> piece, const std::string& origin);

  TemporaryFolder folder_;
  std::map<std::string, Cursor> cursors_;
  std::vector<TensorRequest> requests_;
};

}  // namespace nnlap::compat
