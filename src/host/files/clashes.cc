#include "host/files/clashes.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "core/base/destination.h"
#include "core/base/folders.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "host/files/recognition.h"
#include "host/inputs/sample_folders.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

using FileIdentity = std::pair<dev_t, ino_t>;

// Nothing unless it leads to a regular file.
std::optional<FileIdentity> identity_of(const fs::path& path) {
  struct stat status{};
  if (stat(destination_of(path).c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

// With no slash at its end. It need not exist.
fs::path folder_at(const fs::path& path) { return destination_of(path / "x").parent_path(); }

// The way from `folder` down to the file, which is empty if that lies elsewhere.
fs::path way_down(const fs::path& folder, const fs::path& file) {
  const fs::path scenario = destination_of(file).lexically_relative(folder_at(folder));
  return stays_inside(scenario) ? scenario : fs::path();
}

bool claims(const OutputFolder& folder, const fs::path& file) {
  const fs::path scenario = way_down(folder.path, file);
  return !scenario.empty() && std::ranges::any_of(folder.patterns, [&](const std::string& pattern) {
    return scenario == "." || fnmatch(pattern.c_str(), scenario.begin()->c_str(), 0) == 0;
  });
}

Error would_overwrite(const fs::path& path, std::string_view role) {
  return usage_error("{} is {}, and would be overwritten", path.string(), role);
}

Error written_twice(const fs::path& path, std::string_view one, std::string_view other) {
  return usage_error("{} would be written twice, by {} and by {}", path.string(), one, other)
      .with_hint("give each output a place of its own");
}

class ClashFinder {
 public:
  explicit ClashFinder(const Footprint& footprint) : footprint_(&footprint) {}

  void check(const OutputFile& output) {
    if (output.path == "-")
      throw usage_error("'-' is not a file here").with_hint("write /dev/stdout");
    spare_sources(output.path);
    if (!is_stream(output.path)) {
      spare_given_folders(output.path);
      spare_by_content(output);
    }
    if (!awaits_its_folder(output)) require_writable(output.path);
  }

  void check(const OutputFolder& output) {
    std::error_code absent;
    for (const Reading& reading : footprint_->readings) {
      if (fs::equivalent(reading.path, output.path, absent))
        throw usage_error("{} is {}, and would be changed", output.path.string(), reading.role);
      if (reading.kind == Reading::Kind::kSamples && is_directory(reading.path, absent) &&
          !way_down(reading.path, folder_at(output.path)).empty() &&
          !peek_at_samples(reading.path).class_folders.empty()) {
        throw usage_error("{} would be among the class folders of {}, which is {}",
                          output.path.string(), reading.path.string(), reading.role);
      }
    }
    for (const std::string& pattern : output.patterns) {
      for (const fs::path& entry : find_matches(output.path, pattern)) {
        spare_sources(entry);
        if (is_directory(entry, absent)) spare_sources_under(entry);
      }
    }
  }

 private:
  // Finding them may mean reading the models, which a new file never calls for.
  const std::map<FileIdentity, const std::string*>& sources() {
    if (sources_) return *sources_;
    sources_.emplace();
    for (const Reading& reading : footprint_->readings) {
      visit_sources(reading, [&](const fs::path& file, const std::string& role) {
        if (const auto identity = identity_of(file))
          sources_->emplace(*identity, &*roles_.insert(role).first);
      });
    }
    return *sources_;
  }

  void spare_sources(const fs::path& path) {
    if (const auto identity = identity_of(path); identity && sources().contains(*identity))
      throw would_overwrite(path, *sources().at(*identity));
  }

  void spare_sources_under(const fs::path& folder) {
    visit_sources({folder}, [&](const fs::path& file, const std::string&) { spare_sources(file); });
  }

  void spare_given_folders(const fs::path& path) const {
    for (const auto& [folder, role, kind] : footprint_->readings) {
      std::error_code absent;
      const fs::path scenario = is_directory(folder, absent) ? way_down(folder, path) : fs::path();
      const bool of_samples = kind == Reading::Kind::kSamples;
      if (scenario.empty()) continue;
      const bool is_guarded = !of_samples || !scenario.has_parent_path();
      if (is_guarded && identity_of(path) && !is_own_output(path))
        throw would_overwrite(path, fmt::format("in {}, which is {}", folder.string(), role));
      if (of_samples && would_be_sample(folder, scenario)) {
        throw usage_error("{} would become a sample of {}, which is {}", path.string(),
                          folder.string(), role);
      }
    }
  }

  // `--json old.onnx new.onnx` is an easy slip, and old.onnx is then no input of the command.
  static void spare_by_content(const OutputFile& output) {
    const auto& [flag, path, content] = output;
    if (const fs::path file = destination_of(path); identity_of(file)) {
      const auto refusal = [&](std::string_view role) {
        return would_overwrite(output.path, role)
            .with_hint("name another file, or remove that one first");
      };
      if (has_model_extension(path) || is_model(file)) throw refusal("a model");
      if (!is_own_output(file) && is_weights_of_neighbour(file))
        throw refusal("the weights of a model beside it");
      if (content != Content::kData && is_binary(file)) throw refusal("a binary file");
    }
    const std::string extension = extension_of(path);
    if (content == Content::kReport &&
        (extension == ".json" || extension == ".toml" || has_model_extension(path))) {
      throw usage_error("{} is no name for a report, and a file of yours might be lost",
                        path.string());
    }
  }

  // As in `--dump-inputs new/ --dump new/outputs.npz`.
  bool awaits_its_folder(const OutputFile& output) const {
    const fs::path parent = destination_of(output.path).parent_path();
    std::error_code absent;
    return output.content == Content::kData && !exists(parent, absent) &&
           std::ranges::any_of(footprint_->folders, [&](const OutputFolder& folder) {
             return folder_at(folder.path) == parent;
           });
  }

  const Footprint* footprint_;
  std::set<std::string> roles_;
  std::optional<std::map<FileIdentity, const std::string*>> sources_;  // With their roles.
};

bool collide(const fs::path& one, const fs::path& other) {
  if (is_stream(one) && is_stream(other)) return false;
  return destination_of(one) == destination_of(other) ||
         (identity_of(one) && identity_of(one) == identity_of(other));
}

void refuse_shared_outputs(const Footprint& footprint) {
  // Replacing the file behind either would lose all that was sent there.
  std::vector<OutputFile> earlier{{"stdout", "/dev/stdout"}, {"stderr", "/dev/stderr"}};
  for (const OutputFile& file : footprint.files) {
    for (const OutputFile& other : earlier) {
      if (collide(file.path, other.path)) throw written_twice(file.path, other.flag, file.flag);
    }
    for (const OutputFolder& folder : footprint.folders) {
      if (claims(folder, file.path)) throw written_twice(file.path, folder.flag, file.flag);
    }
    earlier.push_back(file);
  }
  std::map<fs::path, std::string> claimed;
  for (const OutputFolder& folder : footprint.folders) {
    for (const std::string& pattern : folder.patterns) {
      const auto [entry, is_new] = claimed.emplace(folder_at(folder.path) / pattern, folder.flag);
      if (!is_new) throw written_twice(folder.path, entry->second, folder.flag);
    }
  }
}

}  // namespace

void refuse_clashes(const Footprint& footprint) {
  ClashFinder finder(footprint);
  for (const OutputFile& file : footprint.files) in_context(file.flag, [&] { finder.check(file); });
  for (const OutputFolder& folder : footprint.folders)
    in_context(folder.flag, [&] { finder.check(folder); });
  refuse_shared_outputs(footprint);

  for (const OutputFile& file : footprint.files)
    remove_leftovers(destination_of(file.path).parent_path());
  for (const OutputFolder& folder : footprint.folders) remove_leftovers(folder.path);
}

}  // namespace nnlap
