#include "host/doctor/anonymity.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>

#include "core/base/file.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// These identify nobody, and are also ordinary words of messages.
constexpr auto kCommonNames = std::to_array<std::string_view>(
    {"", "root", "shell", "localhost", "sh", ".", "..", "/", "/data", "/tmp"});

constexpr auto kSystemFolders = std::to_array<std::string_view>(
    {"/sys/", "/proc/", "/dev/", "/system/", "/vendor/", "/apex/", "/lib/", "/lib64/", "/usr/lib/",
     "/data/local/tmp/nnlap/", "/data/local/tmp/nnlap.lock", "/tmp/nnlap.lock"});

// What adb, ssh, shells and loaders say, besides the texts of errno.
constexpr auto kKnownPhrases = std::to_array<std::string_view>(
    {"Could not resolve hostname", "Host key verification failed", "Connection closed",
     "Too many authentication failures", "not responding", "device offline", "not found",
     "it is not yours", "not executable", "Syntax error", "CANNOT LINK EXECUTABLE",
     "error while loading shared libraries", "GLIBC", "Segmentation fault", "Illegal instruction",
     "Bad system call", "Aborted", "Killed"});

bool is_in_word(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

// A user named "pi" must not cost the report its "pinning".
void replace_name(std::string& text, std::string_view name, std::string_view stand_in) {
  constexpr std::size_t kUnmistakableSize = 8;
  for (std::size_t at = 0; (at = text.find(name, at)) != kNowhere;) {
    if (name.size() < kUnmistakableSize &&
        (is_in_word(text, at - 1) || is_in_word(text, at + name.size()))) {
      ++at;
    } else {
      text.replace(at, name.size(), stand_in);
      at += stand_in.size();
    }
  }
}

// Of the path at `start`. One in a shell's quotes may hold spaces, and quotes written as '\''.
std::size_t end_of_path(std::string_view text, std::size_t start) {
  constexpr std::string_view kInnerQuote = "'\\''";
  if (start == 0 || text[start - 1] != '\'') {
    const std::size_t space = std::min(text.find_first_of(kWhitespace, start), text.size());
    return text.find_last_not_of(":;,.)]`'\"", space - 1) + 1;
  }
  std::size_t end = text.find('\'', start);
  while (end != kNowhere && text.substr(end).starts_with(kInnerQuote))
    end = text.find('\'', end + kInnerQuote.size());
  return std::min(end, text.size());
}

// Only the name of a library, or of an engine's source file, is kept. Any other may be a user's.
std::string public_form(std::string_view path) {
  const auto holds_it = [&](std::string_view folder) { return path.starts_with(folder); };
  const bool is_systems = std::ranges::any_of(kSystemFolders, holds_it) && !holds_it("/dev/shm/");
  if (path == "/" || is_systems) return std::string(path);
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const bool is_kept = (file.starts_with("lib") && contains(file, ".so")) || contains(file, ".cc:");
  return is_kept ? fmt::format("<path>/{}", file) : "<path>";
}

void replace_paths(std::string& text) {
  for (std::size_t at = 0; (at = text.find('/', at)) != kNowhere;) {
    // As in docs/devices.md, or in a path that has been replaced.
    if (is_in_word(text, at - 1) || std::string_view(text).substr(0, at).ends_with("<path>")) {
      ++at;
      continue;
    }
    const std::size_t size = end_of_path(text, at) - at;
    const std::string replacement = public_form(std::string_view(text).substr(at, size));
    text.replace(at, size, replacement);
    at += replacement.size();
  }
}

std::string known_phrases_in(std::string_view output) {
  if (output.empty()) return {};
  std::vector<std::string> phrases(kKnownPhrases.begin(), kKnownPhrases.end());
  for (int code = 1; code <= EHWPOISON; ++code) phrases.emplace_back(std::strerror(code));
  std::erase_if(phrases, [&](const std::string& phrase) { return !contains(output, phrase); });
  return phrases.empty() ? "<withheld>"
                         : fmt::format("<withheld, but for> {}", join(phrases, "; "));
}

// The longest first, so that none is left half replaced.
void put_in_order(std::vector<std::string>& identifiers) {
  std::erase_if(identifiers,
                [](const std::string& one) { return std::ranges::count(kCommonNames, one) != 0; });
  std::ranges::sort(identifiers, std::greater(), &std::string::size);
}

class Censor {
 public:
  explicit Censor(Identifiers identifiers) : identifiers_(std::move(identifiers)) {
    put_in_order(identifiers_.names);
    put_in_order(identifiers_.folders);
  }

  // For a fact, such as Android's fingerprint, whose slashes are not a path's.
  void clean_names(std::string& text) const {
    for (const std::string& name : identifiers_.names) replace_name(text, name, "<name>");
  }

  void clean(std::string& text) const {
    // A command may hold a folder, and a folder may hold a user's name.
    for (const std::string& name : identifiers_.names) {
      if (contains(name, "/")) replace_name(text, name, "<name>");
    }
    for (const std::string& folder : identifiers_.folders) replace_name(text, folder, "/folder");
    replace_paths(text);
    clean_names(text);
  }

  void clean(DeviceInfo& machine) const {
    machine.name = kind_of_device(machine.name);
    for (std::string* fact :
         {&machine.cpu, &machine.kernel, &machine.model, &machine.soc, &machine.build})
      clean_names(*fact);
  }

  static std::string kind_of_device(const std::string& address) {
    return address.substr(0, address.find(':'));
  }

 private:
  Identifiers identifiers_;
};

}  // namespace

Identifiers own_identifiers() {
  std::error_code gone;
  Identifiers own{.folders = {program_folder(), std::filesystem::current_path(gone)}};
  if (utsname names{}; uname(&names) == 0) own.names.emplace_back(names.nodename);
  // getpwuid() would need libraries that a static nnlap cannot load.
  for (const char* variable : {"USER", "LOGNAME", "ANDROID_SERIAL"}) {
    if (const char* const value = std::getenv(variable)) own.names.emplace_back(value);
  }
  for (const char* variable :
       {"HOME", "TMPDIR", "XDG_CACHE_HOME", "NNLAP_CACHE", "NNLAP_KITS", "NNLAP_ENGINE_PATH"}) {
    if (const char* const value = std::getenv(variable)) own.folders.emplace_back(value);
  }
  return own;
}

Checkup anonymised(Checkup checkup, Identifiers identifiers) {
  const Censor censor(std::move(identifiers));
  checkup.address = Censor::kind_of_device(checkup.address);
  censor.clean(checkup.host);
  if (checkup.device) censor.clean(*checkup.device);
  for (CheckupItem& item : checkup.items) {
    Symptom& symptom = item.symptom;
    if (!symptom.library.empty()) symptom.library = public_form(symptom.library);
    for (std::string* text : {&symptom.detail, &symptom.advice, &symptom.library})
      censor.clean(*text);
    symptom.link_output = known_phrases_in(symptom.link_output);
  }
  for (SensorRecord& sensor : checkup.sensors) {
    for (std::string* text : {&sensor.name, &sensor.reading, &sensor.ignored}) censor.clean(*text);
  }
  for (std::string& note : checkup.notes) censor.clean(note);
  return checkup;
}

}  // namespace nnlap
