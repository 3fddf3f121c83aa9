#include "host/kit/kit.h"

#include <sys/utsname.h>

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/folders.h"
#include "core/base/packages.h"
#include "core/base/version.h"
#include "core/protocol/messages.h"
#include "host/kit/gathering.h"
#include "host/kit/kit_lock.h"
#include "host/kit/provenance.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// The platforms whose kits nnlap makes. The first carries its C library, and so serves them all.
constexpr const char* kPortable = "linux-arm64";
constexpr const char* kAndroid = "android-arm64";
constexpr const char* kMusl = "linux-arm64-musl";

constexpr const char* kRunner = "bin/nnlap-runner";

// What a kit's kit.json says of its making.
struct Stamp {
  std::string version;
  std::string protocol;
  std::string recipe;
  fs::path source;  // If its base was built for it alone.
};

std::optional<Stamp> read_stamp(const fs::path& kit) {
  try {
    const auto record = nlohmann::json::parse(read_optional_text(kit / "kit.json").value_or(""));
    const auto text = [&](const char* key) { return record.at(key).get<std::string>(); };
    return Stamp{text("version"), text("protocol"), text("recipe"), text("source")};
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

bool has_runner(const fs::path& folder) {
  std::error_code unreadable;
  return exists(folder / kRunner, unreadable);
}

Kit kit_in(const fs::path& folder) { return {folder / kRunner, {folder / "lib/nnlap/engines"}}; }

// Empty if this nnlap was built without one.
fs::path base_for(const std::string& platform) {
  for (const fs::path& folder : kit_base_folders()) {
    if (has_runner(folder / platform)) return folder / platform;
  }
  return {};
}

bool is_own_platform(const std::string& platform) {
  utsname own{};
  return uname(&own) == 0 && platform == platform_name(own.machine, "glibc");
}

// Why the kit must be made, to follow "since"; nothing if it will do.
std::optional<std::string> reason_to_make(const std::string& platform) {
  const fs::path kit = kits_folder() / platform;
  if (!has_runner(kit)) return "there is none yet";
  const fs::path base = base_for(platform);
  const std::optional<Stamp> stamp = read_stamp(kit);
  // With no base it may be the user's own work, and its runner will say whether it suits.
  if (!stamp) return base.empty() ? std::nullopt : std::optional("it is from an earlier nnlap");
  if (stamp->version != kVersion) return fmt::format("it is from nnlap {}", stamp->version);
  const bool has_other_base =
      !base.empty() && stamp->source.empty() && stamp->recipe != recipe_of(base);
  if (stamp->protocol != protocol::fingerprint() || has_other_base)
    return "it is from another build of nnlap";
  return std::nullopt;
}

Error lack_of_base(const std::string& platform) {
  return engine_error("this nnlap was built without a runner for {}", platform)
      .with_hint(platform == kAndroid
                     ? fmt::format("set ANDROID_NDK, and run `nnlap kit {} --source FOLDER` with "
                                   "nnlap's source folder",
                                   platform)
                     : fmt::format("run `make kit PLATFORM={}` in nnlap's source folder, or "
                                   "install nnlap's wheel",
                                   platform));
}

// A source that the request names is used before the base, and the earlier kit's source after it.
void make_locked(KitRequest request, bool unasked, const KitLock& lock, KitObserver& observer) {
  const fs::path kit = kits_folder() / request.platform;
  const fs::path base = request.source.empty() ? base_for(request.platform) : fs::path();
  if (base.empty() && request.source.empty()) {
    if (request.platform == kAndroid) request.source = read_stamp(kit).value_or(Stamp{}).source;
    if (request.source.empty()) throw lack_of_base(request.platform);
  }
  remove_leftovers(kits_folder());
  TemporaryFolder scratch(kits_folder());
  const fs::path draft = gather(request, base, kit, scratch.path(), observer);
  if (unasked) mark_as_unasked(draft);
  lock.replace_with(draft);
}

Kit current_kit(const std::string& platform, KitObserver& observer) {
  const fs::path kit = kits_folder() / platform;
  if (!reason_to_make(platform)) return kit_in(kit);
  const KitLock lock(kit, observer);
  // Another command may have made it meanwhile.
  if (const auto reason = reason_to_make(platform)) {
    observer.on_kit(
        fmt::format("making the {} kit in {}, since {}", platform, kit.string(), *reason));
    try {
      make_locked({.platform = platform}, !exists(kit) || is_unasked(kit), lock, observer);
    } catch (const Error& error) {
      if (platform != kAndroid) throw;
      // The other kit has other builds of the engines, so it is not put in this one's place
      // unasked.
      throw engine_error("the {} kit cannot be used, since {}, and cannot be made again: {}",
                         platform, *reason, error.message())
          .with_hint(fmt::format("{}{}remove {}, to measure the engines' Linux builds on the CPU",
                                 error.hint(), error.hint().empty() ? "" : "; or ", kit.string()));
    }
  }
  return kit_in(kit);
}

// A runner that needs no download, if there is one.
std::optional<Kit> ready_kit(const std::string& platform) {
  if (!reason_to_make(platform)) return kit_in(kits_folder() / platform);
  if (const fs::path base = base_for(platform); !base.empty()) return Kit{base / kRunner, {}};
  return std::nullopt;
}

}  // namespace

std::string platform_name(std::string_view machine, std::string_view c_library) {
  const std::string_view architecture = machine == "aarch64" ? "arm64" : machine;
  if (c_library == "bionic") return fmt::format("android-{}", architecture);
  return fmt::format("linux-{}{}", architecture, c_library == "musl" ? "-musl" : "");
}

fs::path kits_folder() {
  const char* const chosen = std::getenv("NNLAP_KITS");
  return chosen != nullptr && *chosen != '\0' ? chosen : cache_folder() / "kits";
}

fs::path make_kit(const KitRequest& request, KitObserver& observer) {
  if (request.platform != kPortable && request.platform != kAndroid) {
    throw usage_error("nnlap cannot make a kit for '{}'", request.platform)
        .with_hint(fmt::format("it makes {}, which serves any arm64 Linux and Android, and {}",
                               kPortable, kAndroid));
  }
  if (request.platform == kPortable && !request.source.empty()) {
    throw usage_error("--source is for {} alone", kAndroid)
        .with_hint(fmt::format("the {} kit is made from the runner that nnlap has", kPortable));
  }
  fs::path kit = kits_folder() / request.platform;
  make_locked(request, /*unasked=*/false, KitLock(kit, observer), observer);
  return kit;
}

Kit kit_for(const std::string& platform, bool needs_engines, KitObserver& observer) {
  const fs::path folder = kits_folder() / platform;
  const bool has_kit = stays_inside(platform) && has_runner(folder);
  const bool can_be_made = platform == kPortable || platform == kAndroid;
  if (has_kit && !can_be_made) return kit_in(folder);
  // A base comes first, since nnlap's own runner does not start where the glibc is older.
  if (!has_kit && is_own_platform(platform) && (!can_be_made || base_for(platform).empty()))
    return {program_folder() / "nnlap-runner", package_folders()};
  if (!can_be_made && platform != kMusl) {
    throw engine_error("there is no kit for {} in {}", platform, kits_folder().string())
        .with_hint("nnlap makes kits for arm64 alone; docs/kits.md says what another must hold");
  }

  const std::string chosen = has_kit ? platform : kPortable;
  if (!needs_engines) {
    if (auto kit = ready_kit(chosen)) return *std::move(kit);
    if (auto kit = ready_kit(kPortable)) return *std::move(kit);
  }
  return current_kit(chosen, observer);
}

}  // namespace nnlap
