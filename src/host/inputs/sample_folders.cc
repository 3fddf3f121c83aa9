#include "host/inputs/sample_folders.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "host/tensor_files/natural_order.h"
#include "host/tensor_files/proto.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// Paths within the folder. As strings, they take a fraction of the memory of fs::path.
using EntryNames = std::vector<std::string>;
using FilesByKind = std::map<FileKind, EntryNames>;

bool is_folder_of_samples(const fs::path& path) {
  std::error_code unreadable;
  return is_directory(path, unreadable) && !is_test_data_set(path);
}

// What the system, an archiver or an interpreter leaves behind.
bool is_litter(std::string_view name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "__pycache__" || name == "@eaDir";
}

// Reports, labels and previews often lie beside samples, and are of these kinds.
bool may_be_side_file(const std::string& name, FileKind kind) {
  if (kind != FileKind::kImage) return kind == FileKind::kTable || kind == FileKind::kJson;
  const std::string extension = extension_of(name);
  return extension != ".png" && extension != ".jpg" && extension != ".jpeg";
}

bool is_named_as_description(const std::string& name) {
  constexpr std::array kStarts{"readme", "licen", "label", "classes"};
  return std::ranges::any_of(
      kStarts, [lowered = lowercase(name)](const char* word) { return lowered.starts_with(word); });
}

std::string file_stem(const std::string& name) { return name.substr(0, name.rfind('.')); }

// The foremost kind, unless a kind of side files outnumbers it. Those that are named after one of
// its files, as 7.json is after 7.npy, do not count.
FileKind kind_of_samples(const FilesByKind& groups) {
  if (groups.size() == 1) return groups.begin()->first;
  const auto is_of_side_files = [](const auto& group) {
    return std::ranges::all_of(
        group.second, [&](const std::string& file) { return may_be_side_file(file, group.first); });
  };
  FileKind chosen = FileKind::kUnknown;
  std::ptrdiff_t most = 0;
  std::set<std::string> stems;
  if (const auto first = std::ranges::find_if_not(groups, is_of_side_files);
      first != groups.end()) {
    chosen = first->first;
    most = std::ssize(first->second);
    for (const std::string& file : first->second) stems.insert(file_stem(file));
  }
  if (chosen == FileKind::kDataSet) return chosen;
  for (const auto& group : groups) {
    const std::ptrdiff_t count = std::ranges::count_if(
        group.second, [&](const std::string& file) { return !stems.contains(file_stem(file)); });
    if (count > most && is_of_side_files(group)) {
      chosen = group.first;
      most = count;
    }
  }
  return chosen;
}

// The foremost of the numerous kinds, so that one stray array does not displace a tree of images.
FileKind kind_of_tree(const FilesByKind& groups) {
  std::size_t most = 0;
  for (const auto& [kind, files] : groups) most = std::max(most, files.size());
  for (const auto& [kind, files] : groups) {
    if (files.size() * 2 > most) return kind;
  }
  return FileKind::kUnknown;
}

struct FoundSamples {
  SampleList list;
  std::size_t others = 0;
};

class FolderSurvey {
 public:
  // `newcomer` is taken to lie in the folder, whether or not it does.
  FolderSurvey(fs::path folder, fs::path labels, std::string newcomer = {})
      : folder_(std::move(folder)), labels_(std::move(labels)), newcomer_(std::move(newcomer)) {}

  FoundSamples find() {
    Entries top;
    add_entries("", top);
    const std::size_t top_files = top.files.size() + top.data_sets.size();
    EntryNames subfolders = std::move(top.folders);
    FoundSamples flat = choose(std::move(top), kind_of_samples);
    if (flat.list.kind == FileKind::kImage) drop_previews(flat.list.names);
    flat.others = top_files + subfolders.size() - flat.list.names.size();

    const bool only_describes = std::ranges::all_of(flat.list.names, is_named_as_description);
    if (!only_describes && (flat.list.kind < FileKind::kList || subfolders.size() < 2)) return flat;
    FoundSamples tree;
    try {
      tree = choose(entries_under(subfolders), kind_of_tree);
    } catch (const Error&) {
      if (only_describes) throw;  // Otherwise the folder's own files serve.
    }
    if (tree.list.names.empty() || !(only_describes || displaces(tree.list, flat.list)))
      return flat;
    tree.list.class_folders = std::move(subfolders);
    return tree;
  }

 private:
  struct Entries {
    EntryNames files;
    EntryNames data_sets;
    EntryNames folders;
  };

  // Whether text files beside the subfolders are more likely to describe them than to be samples.
  static bool displaces(const SampleList& tree, const SampleList& texts) {
    const std::string& first = tree.names.front();
    const std::string first_folder = first.substr(0, first.find('/') + 1);
    const bool has_classes = !std::ranges::all_of(
        tree.names, [&](const std::string& name) { return name.starts_with(first_folder); });
    return has_classes && tree.kind != texts.kind && tree.names.size() > texts.names.size();
  }

  bool is_labels(const fs::path& path, const std::string& name) const {
    std::error_code absent;
    return name == labels_name_ && fs::equivalent(path, labels_, absent);
  }

  // `prefix` is empty, or ends in a slash.
  void add_entries(const std::string& prefix, Entries& entries) {
    const fs::path place = prefix.empty() ? folder_ : folder_ / prefix;
    std::error_code failure;
    for (const fs::directory_entry& entry : fs::directory_iterator(place, failure)) {
      in_context(folder_.native(), [&] { kFolderEntries.require(++seen_); });
      const std::string own = entry.path().filename();
      std::string name = prefix + own;
      if (is_litter(own) || is_labels(entry, own) || name == newcomer_) continue;
      if (std::error_code broken; !entry.is_directory(broken)) {
        entries.files.push_back(std::move(name));
      } else if (is_test_data_set(entry)) {
        entries.data_sets.push_back(std::move(name));
      } else if (!entry.is_symlink(broken) || !leads_back(entry)) {
        entries.folders.push_back(std::move(name));
      }
    }
    if (failure) throw usage_error("{}: cannot open: {}", place.string(), failure.message());
    if (!newcomer_.empty() && newcomer_.substr(0, newcomer_.rfind('/') + 1) == prefix &&
        !is_litter(newcomer_.substr(prefix.size())))
      entries.files.push_back(newcomer_);
  }

  // Whether a link leads to a folder above it, or to one that another link has led to.
  bool leads_back(const fs::path& link) {
    const fs::path target = fs::canonical(link) / "";
    return (fs::canonical(link.parent_path()) / "").native().starts_with(target.native()) ||
           !linked_.insert(target).second;
  }

  Entries entries_under(const EntryNames& subfolders) {
    Entries entries{.folders = subfolders};
    while (!entries.folders.empty()) {
      const std::string prefix = entries.folders.back() + "/";
      entries.folders.pop_back();
      add_entries(prefix, entries);
    }
    return entries;
  }

  FoundSamples choose(Entries entries, FileKind (*choose_kind)(const FilesByKind&)) const {
    const std::size_t count = entries.files.size() + entries.data_sets.size();
    FilesByKind groups;
    if (!entries.data_sets.empty()) groups[FileKind::kDataSet] = std::move(entries.data_sets);
    for (std::string& name : entries.files) {
      const std::string extension = extension_of(name);
      if (extension != ".svg" && extension != ".ico")
        groups[kind_of_extension(name)].push_back(std::move(name));
    }
    EntryNames unknown = std::move(groups[FileKind::kUnknown]);
    if (groups.size() == 1) {
      for (std::string& name : unknown)
        groups[kind_of_content(folder_ / name)].push_back(std::move(name));
    }
    groups.erase(FileKind::kUnknown);
    const FileKind kind = choose_kind(groups);
    const std::size_t others = count - groups[kind].size();
    return {{folder_, std::move(groups[kind]), kind}, others};
  }

  // Beside as many PNGs and JPEGs, other images are taken for previews. One that cannot be read
  // stays, to be refused.
  void drop_previews(EntryNames& images) const {
    const auto is_preview = [&](const std::string& image) {
      return may_be_side_file(image, FileKind::kImage) &&
             (image_named(image).container != Container::kOtherImage ||
              content_of_file(folder_ / image).container == Container::kPnm);
    };
    if (std::ranges::count_if(images, is_preview) * 2 <= std::ssize(images))
      std::erase_if(images, is_preview);
  }

  fs::path folder_;
  fs::path labels_;
  std::string labels_name_ = labels_.filename();
  std::string newcomer_;
  std::set<fs::path> linked_;
  std::size_t seen_ = 0;
};

SampleList lone_sample(const fs::path& path) { return {{}, {path}, kind_of_file(path)}; }

SampleList peek_with(const fs::path& folder, const fs::path& newcomer) {
  try {
    return FolderSurvey(folder, {}, newcomer).find().list;
  } catch (const Error&) {
    return {};  // Listing it will say why.
  }
}

}  // namespace

SampleList list_samples(const fs::path& path, const fs::path& labels, Notices& notices) {
  if (!is_folder_of_samples(path)) return lone_sample(path);
  auto [list, others] = FolderSurvey(path, labels).find();
  if (list.names.empty()) {
    throw usage_error("{}: the folder holds no samples", path.string())
        .with_hint(
            "samples are images, or .npy, .npz, .h5, .pb, .bin, .raw, .txt, .csv, .tsv or .json "
            "files");
  }
  std::ranges::sort(list.names, naturally_before);
  if (others != 0 && list.kind != FileKind::kDataSet) {
    notices.note(fmt::format("{}: {} not of the same kind as {} left out", path.string(),
                             count_of(static_cast<std::int64_t>(others), "file"),
                             list.names.front()));
  }
  return std::move(list);
}

SampleList peek_at_samples(const fs::path& path) {
  return is_folder_of_samples(path) ? peek_with(path, {}) : lone_sample(path);
}

bool would_be_sample(const fs::path& folder, const fs::path& name) {
  if (is_test_data_set(folder))
    return !name.has_parent_path() && kind_of_extension(name) == FileKind::kProto;
  return std::ranges::count(peek_with(folder, name).names, name.native()) != 0;
}

}  // namespace nnlap
