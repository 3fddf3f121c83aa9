#include "device/engine/ort/appending.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap::ort {
namespace {

// The providers that take their options in an object of their own.
const ProviderApi::OwnCalls* own_calls_of(const ProviderApi& calls, const std::string& variant) {
  if (variant == "cuda") return &calls.cuda;
  if (variant == "tensorrt") return &calls.tensorrt;
  if (variant == "dnnl") return &calls.dnnl;
  return variant == "cann" ? &calls.cann : nullptr;
}

// The providers that have a function which the library exports.
template <typename... Args>
Status* call_exported(const SharedLibrary& library, std::string_view provider,
                      SessionOptions* session, Args... args) {
  const std::string name = fmt::format("OrtSessionOptionsAppendExecutionProvider_{}", provider);
  return library.require<Status*(SessionOptions*, Args...)>(name.c_str())(session, args...);
}

}  // namespace

OptionArrays::OptionArrays(const Options& options) {
  for (const auto& [key, value] : options) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
}

bool is_no_plugin(const std::string& variant) {
  constexpr auto kVariants = std::to_array<std::string_view>({"tensorrt", "dnnl", "cann"});
  return std::ranges::count(kVariants, variant) != 0;
}

void append_built_in(const SharedLibrary& library, const std::string& variant,
                     const std::string& name, const Options& options, SessionOptions* session) {
  const Api api(library);
  const ProviderApi calls(library);
  const auto [keys, values] = OptionArrays(options);
  const std::string provider = name.substr(0, name.find("ExecutionProvider"));
  if (const ProviderApi::OwnCalls* const own = own_calls_of(calls, variant)) {
    const auto made = api.make(own->release, own->create);
    api.check(own->update(made.get(), keys.data(), values.data(), keys.size()));
    api.check(own->append(session, made.get()));
  } else if (variant == "nnapi") {
    const auto flags = static_cast<std::uint32_t>(parse_unsigned(options.at("flags")).value_or(0));
    api.check(call_exported(library, provider, session, flags));
  } else if (variant == "acl" || variant == "rknpu" || variant == "vsinpu") {
    if (!options.empty()) throw usage_error("ort:{} has no option '{}'", variant, keys.front());
    // ACL's argument would allow bf16. Older builds take an int there.
    api.check(variant == "acl" ? call_exported(library, provider, session, 0)
                               : call_exported(library, provider, session));
  } else {
    api.check(calls.SessionOptionsAppendExecutionProvider(session, name.c_str(), keys.data(),
                                                          values.data(), keys.size()));
  }
}

}  // namespace nnlap::ort
