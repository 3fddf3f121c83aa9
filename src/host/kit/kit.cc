#include "host/kit/kit.h"

#include <sys/utsname.h>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/folders.h"
#include "core/base/packages.h"

namespace nnlap {

std::string platform_name(std::string_view machine, std::string_view c_library) {
  const std::string_view architecture = machine == "aarch64" ? "arm64" : machine;
  if (c_library == "bionic") return fmt::format("android-{}", architecture);
  return fmt::format("linux-{}{}", architecture, c_library == "musl" ? "-musl" : "");
}

std::filesystem::path kits_folder() {
  const char* const chosen = std::getenv("NNLAP_KITS");
  return chosen != nullptr ? chosen : cache_folder() / "kits";
}

Kit kit_for(const std::string& platform, bool /*needs_engines*/, KitObserver& /*observer*/) {
  const std::filesystem::path folder = kits_folder() / platform;
  if (stays_inside(platform) && exists(folder / "bin/nnlap-runner"))
    return {folder / "bin/nnlap-runner", {folder / "lib/nnlap/engines"}};
  if (utsname own{}; uname(&own) == 0 && platform == platform_name(own.machine, "glibc"))
    return {program_folder() / "nnlap-runner", package_folders()};
  const bool can_be_made = platform == "linux-arm64" || platform == "android-arm64";
  throw engine_error("there is no kit for {} in {}", platform, folder.parent_path().string())
      .with_hint(can_be_made
                     ? fmt::format("run `make kit PLATFORM={}` in nnlap's source folder", platform)
                     : "`make kit` has linux-arm64 and android-arm64; docs/devices.md says what "
                       "another kit must hold");
}

}  // namespace nnlap
