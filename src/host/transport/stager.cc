#include "host/transport/stager.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/base/hash.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/cutting/gathering.h"
#include "core/model/format.h"
#include "core/plan/litert_interpreter.h"
#include "host/transport/engine_files.h"

namespace nnlap {

namespace {

namespace fs = std::filesystem;

void add_matches(Bundle& bundle, const fs::path& folder, std::span<const std::string> patterns) {
  for (const std::string& pattern : patterns) {
    for (const fs::path& match : find_matches(folder, pattern))
      add_to_bundle(bundle, match.lexically_relative(folder), match);
  }
}

bool is_only_for_generating(std::string_view format) {
  return std::ranges::any_of(all_formats(), [&](const FormatTraits& traits) {
    return traits.name == format && traits.only_generates;
  });
}

}  // namespace

void add_to_bundle(Bundle& bundle, const fs::path& name, const fs::path& source) {
  if (!is_directory(source)) {
    bundle[name] = source;
    return;
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source)) {
    if (entry.is_regular_file()) bundle[name / entry.path().lexically_relative(source)] = entry;
  }
}

void Stager::complete(std::vector<EngineFacts>& engines) {
  for (EngineFacts& engine : engines) {
    cpu_variants_[engine.name] = engine.variants;
    if (engine.files.empty()) {
      hosted_.insert(engine.name);
    } else {
      companions_[engine.name] = companions_of(engine);
      engine.installed |= find_in_kit(engine);
    }
    if (!engine.installed) lacking_[engine.name] = how_to_supply(engine);
  }
}

bool Stager::find_in_kit(const EngineFacts& engine) {
  for (const fs::path& folder : kit_.engine_folders) {
    const auto libraries = find_matches(folder, engine.files.front());
    if (libraries.empty()) continue;
    KitEngine found{{}, libraries.front().lexically_relative(folder)};
    add_matches(found.files, folder, engine.files);
    engines_[engine.name] = found;
    add_matches(found.files, folder, engine.accelerator_files);
    accelerated_engines_[engine.name] = found;
    return true;
  }
  return false;
}

void Stager::translate(protocol::Message& request) {
  if (auto* const identify = std::get_if<protocol::Identify>(&request))
    translate(identify->backend);
  if (auto* const open = std::get_if<protocol::Open>(&request)) {
    for (Segment& segment : open->plan.segments) translate(segment);
  }
  if (auto* const inputs = std::get_if<protocol::SetInputs>(&request)) {
    for (std::string& file : inputs->catalog.files) file = stage_file(file, "tensors");
  }
  if (auto* const once = std::get_if<protocol::RunOnce>(&request)) {
    for (TensorLocation& tensor : once->inputs) {
      if (tensor.size > 0) tensor.path = stage_file(tensor.path, "tensors");
    }
  }
}

void Stager::translate(BackendSpec& backend) {
  std::error_code absent;
  for (auto& [key, value] : backend.settings) {
    if ((key == "plugin" || key == kDelegatePathKey) && fs::is_regular_file(value, absent))
      value = stage_file(value, fs::path(value).filename());
    if ((key == "dispatch_dir" || key == "compiler_plugin_dir") &&
        fs::is_directory(value, absent)) {
      Bundle bundle;
      add_to_bundle(bundle, "libraries", value);
      value = stage(bundle) + "/libraries";
    }
  }
  for (std::string& library : backend.operator_libraries) {
    if (fs::is_regular_file(library, absent))
      library = stage_file(library, fs::path(library).filename());
  }
  if (backend.library.empty()) {
    const auto& engines = std::ranges::count(cpu_variants_[backend.engine], backend.variant) != 0
                              ? engines_
                              : accelerated_engines_;
    if (const auto found = engines.find(backend.engine); found != engines.end())
      backend.library = stage(found->second.files) + "/" + found->second.library;
    else if (lacking_.contains(backend.engine))
      throw engine_error("neither the device nor its kit has {}", backend.engine)
          .with_hint(lacking_[backend.engine]);
  } else if (!hosted_.contains(backend.engine) && !names_a_python(backend.library) &&
             fs::is_regular_file(backend.library, absent)) {
    const fs::path library = fs::absolute(backend.library);
    Bundle bundle{{library.filename(), library}};
    for (const fs::path& pattern : companions_[backend.engine]) {
      for (const fs::path& match : find_matches(library.parent_path(), pattern))
        add_to_bundle(bundle, match.lexically_relative(library.parent_path()), match);
    }
    backend.library = stage(bundle) / library.filename();
  }
}

void Stager::translate(Segment& segment) {
  translate(segment.backend);
  if (!segment.profile_folder.empty()) segment.profile_folder = scratch_ + segment.profile_folder;
  // The file's own name is left out, so that a copy of a model is not sent again.
  // But a language model's engine finds its other files by that name.
  const bool keeps_name = !segment.side_files.empty() && is_only_for_generating(segment.format);
  const std::string name =
      keeps_name ? fs::path(segment.path).filename().string() : "nnlap-model." + segment.format;
  Bundle bundle;
  add_to_bundle(bundle, name, segment.path);
  for (std::string& side : segment.side_files) {
    const fs::path staged = side_file_name(segment, side, name);
    bundle[staged] = std::exchange(side, staged);
  }
  const fs::path folder = stage(bundle);
  segment.path = folder / name;
  for (std::string& side : segment.side_files) side = folder / side;
}

std::string Stager::stage_file(const fs::path& file, const std::string& name) {
  return stage({{name, file}}) + "/" + name;
}

std::string Stager::stage(const Bundle& bundle) {
  std::string listing;
  for (const auto& [name, source] : bundle) listing += name + '\0' + hash_of(source);
  std::string folder = fmt::format("{}/nnlap-files/{}", folder_,
                                   content_hash(std::array{std::as_bytes(std::span(listing))}));
  if (staged_.contains(folder)) return folder;

  protocol::FindMissing wanted;
  std::vector<fs::path> sources;
  for (const auto& [name, source] : bundle)
    wanted.files.push_back(
        {fmt::format("{}/{}", folder, name), file_size(sources.emplace_back(source))});
  for (const std::size_t missing : link_.find_missing(wanted).files)
    link_.put(sources.at(missing), wanted.files[missing]);
  staged_.insert(folder);
  return folder;
}

const std::string& Stager::hash_of(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0)
    throw errno_error(Fault::kUsage, "cannot open " + file.string());
  const auto field = [](auto value) { return static_cast<std::uint64_t>(value); };
  std::string& hash = hashes_[{field(status.st_dev), field(status.st_ino), field(status.st_size),
                               field(status.st_mtim.tv_sec), field(status.st_mtim.tv_nsec)}];
  if (hash.empty())
    hash = in_context(file.string(),
                      [&] { return content_hash(std::array{MappedFile(file).bytes()}); });
  return hash;
}

}  // namespace nnlap
