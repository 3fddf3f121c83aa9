#include "host/inputs/sample_source.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/mapped_file.h"
#include "host/inputs/sample_files.h"
#include "host/inputs/sample_folders.h"
#include "host/inputs/text_lines.h"

namespace nnlap {
namespace {

// A file is read whenever its sample is asked for. Only a table of several samples is kept, since
// one row cannot be read without the others.
class FileSamples final : public SampleSource {
 public:
  FileSamples(SampleList files, const Ports& ports, std::size_t own_port, ImageOptions image,
              Notices& notices)
      : files_(std::move(files)), ports_(ports), own_port_(own_port), image_(std::move(image)) {
    if (files_.kind != FileKind::kTable && files_.kind != FileKind::kJson) return;
    for (std::size_t file = 0; file < files_.names.size(); ++file)
      ends_.push_back((file == 0 ? 0 : ends_.back()) + count_rows(file, notices));
  }

  std::size_t size() const override { return ends_.empty() ? files_.names.size() : ends_.back(); }

  TensorList read(std::size_t sample, Notices& notices) const override {
    const auto [file, row] = locate(sample);
    const auto table = tables_.find(file);
    return table != tables_.end() ? table->second[row] : read_file(file, notices).at(0);
  }

  std::string place_of(std::size_t sample) const override {
    return files_.path_of(locate(sample).file);
  }

  std::string name_of(std::size_t sample) const override {
    const auto [file, row] = locate(sample);
    const bool is_row = tables_.contains(file) && size() > 1;
    if (files_.folder.empty())
      return is_row ? fmt::format("row {}", row + 1) : files_.path_of(0).filename().string();
    return is_row ? fmt::format("{}, row {}", files_.names[file], row + 1) : files_.names[file];
  }

  // Names count, since labels go by them.
  std::string hash() const override {
    std::string hash;
    if (files_.kind == FileKind::kImage) {
      hash = fmt::format("{} {} {} {}", image_.layout ? static_cast<int>(*image_.layout) : -1,
                         image_.blue_first, image_.mean, image_.scale);
    }
    for (std::size_t file = 0; file < files_.names.size(); ++file) {
      if (!files_.folder.empty()) hash += files_.names[file];
      for (const std::filesystem::path& part : files_of_sample(files_.path_of(file)))
        hash += hash_of_file(part);
      hash = hash_of_text(hash);
    }
    return hash;
  }

  SampleLayout layout() const override {
    return {size() > files_.names.size(), files_.class_folders};
  }

 private:
  struct Location {
    std::size_t file;
    std::size_t row;
  };

  Location locate(std::size_t sample) const {
    if (ends_.empty()) return {sample, 0};
    const std::size_t file = std::ranges::upper_bound(ends_, sample) - ends_.begin();
    return {file, sample - (file == 0 ? 0 : ends_[file - 1])};
  }

  std::vector<TensorList> read_file(std::size_t file, Notices& notices) const {
    return read_samples(files_.path_of(file), ports_, own_port_, image_, notices);
  }

  std::size_t count_rows(std::size_t file, Notices& notices) {
    try {
      std::vector<TensorList> rows = read_file(file, notices);
      const std::size_t count = rows.size();
      if (count > 1 || file == 0) tables_.emplace(file, std::move(rows));
      return count;
    } catch (const Error& error) {
      if (file < kMostSamples) throw error.with_context(files_.path_of(file).string());
      return 1;  // It may never be asked for, and reading it will then say why.
    }
  }

  SampleList files_;
  Ports ports_;
  std::size_t own_port_;
  ImageOptions image_;
  std::vector<std::size_t> ends_;  // For tables: the number of samples up to each file's end.
  std::map<std::size_t, std::vector<TensorList>> tables_;  // By file.
};

}  // namespace

std::unique_ptr<SampleSource> open_samples(const std::filesystem::path& path, const Ports& ports,
                                           std::size_t own_port, const SampleOptions& options,
                                           Notices& notices) {
  SampleList files = list_samples(path, options.labels, notices);
  if (files.folder.empty() && files.kind == FileKind::kList) {
    auto lines = in_context(path.string(), [&] {
      return open_text_lines(path, ports, own_port, options.tokenizer, notices);
    });
    if (lines) return lines;
  }
  return std::make_unique<FileSamples>(std::move(files), ports, own_port, options.image, notices);
}

std::string hash_of_file(const std::filesystem::path& path) {
  return in_context(path.native(),
                    [&] { return content_hash(std::array{MappedFile(path).bytes()}); });
}

}  // namespace nnlap
