#pragma once

#include <set>

#include "core/protocol/messages.h"
#include "host/transport/device_shell.h"

namespace nnlap {

// Files that must stand together, each under its name within their folder.
using Bundle = std::map<std::string, std::filesystem::path>;

// A file under `name`, or all that is in a folder below it.
void add_to_bundle(Bundle& bundle, const std::filesystem::path& name,
                   const std::filesystem::path& source);

// What a Stager needs of the link to a runner.
struct StagingLink {
  std::function<protocol::Missing(protocol::FindMissing)> find_missing;
  std::function<void(const std::filesystem::path& source, const protocol::StagedFile&)> put;
};

// Makes requests that name this machine's files fit for another's. A bundle's folder is named by a
// hash of its contents, so only what the device lacks is sent.
class Stager {
 public:
  Stager(Kit kit, std::string folder, std::string scratch, StagingLink link)
      : kit_(std::move(kit)),
        folder_(std::move(folder)),
        scratch_(std::move(scratch)),
        link_(std::move(link)) {}

  // Counts an engine that the kit has as installed.
  void complete(std::vector<EngineFacts>& engines);

  void translate(protocol::Message& request);

  // Returns the bundle's folder on the device.
  std::string stage(const Bundle& bundle);
  std::string stage_file(const std::filesystem::path& file, const std::string& name);

 private:
  bool find_in_kit(const EngineFacts& engine);
  void translate(BackendSpec& backend);
  void translate(Segment& segment);

  const std::string& hash_of(const std::filesystem::path& file);

  struct KitEngine {
    Bundle files;
    std::string library;
  };

  Kit kit_;
  std::string folder_;
  std::string scratch_;
  StagingLink link_;
  std::map<std::string, KitEngine> engines_;
  std::map<std::string, KitEngine> accelerated_engines_;  // With their plug-ins.
  std::map<std::string, std::vector<std::string>> cpu_variants_;
  std::map<std::string, std::vector<std::filesystem::path>>
      companions_;                              // Patterns, from a library's folder.
  std::map<std::string, std::string> lacking_;  // With the hint for each.
  std::set<std::string> hosted_;  // The engines whose lib= is a program on the device.
  std::map<std::array<std::uint64_t, 5>, std::string> hashes_;  // By what stat tells.
  std::set<std::string> staged_;
};

}  // namespace nnlap
