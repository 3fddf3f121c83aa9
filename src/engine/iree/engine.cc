#include "engine/iree/engine.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "base/error.h"
#include "base/packages.h"
#include "base/text.h"
#include "engine/iree/python.h"

namespace nnlap::iree {
namespace {

constexpr const char* kSessionSource =
#include "engine/iree/session.py.inc"
    ;

bool has_thread_pool(const BackendSpec& spec) { return spec.variant == "local-task"; }

class IreeSession final : public Session {
 public:
  IreeSession(const Python& python, const Object& module, Segment segment)
      : python_(&python),
        segment_(std::move(segment)),
        session_(python.call(module, "Session", "ssn", segment_.backend.variant.c_str(),
                             segment_.path.c_str(), std::ssize(segment_.inputs))),
        run_(python.attribute(session_, "run")),
        outputs_(segment_.outputs.size()) {}

  // A module's shapes were settled when it was compiled.
  void prepare(const InputShapes& /*shapes*/) override {
    python_->call(session_, "prepare", "s", segment_.signature.c_str());
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    if (size_of(tensor.type) == 0)
      throw engine_error("IREE has no {} tensors", name_of(tensor.type));
    const std::string shape = fmt::to_string(fmt::join(tensor.shape, " "));
    python_->call(session_, "set_input", "nssO", index, std::string(name_of(tensor.type)).c_str(),
                  shape.c_str(), python_->view_of(tensor.bytes).get());
  }

  void run() override { python_->call(run_); }

  TensorView output(std::size_t index) override {
    const ElementType declared = segment_.outputs[index].type;
    const auto ask = [&](const char* method) {
      return python_->call(session_, method, "ns", index, std::string(name_of(declared)).c_str());
    };
    const std::string description = python_->text_of(ask("describe_output"));
    const auto words = tokens(description);
    TensorView view{.type = element_type_named(words.front()).value_or(ElementType::kOther)};
    if (view.type == ElementType::kOther) {
      throw engine_error("nnlap cannot hold the type of output '{}'", segment_.outputs[index].name);
    }
    // IREE's integers have no sign, but the model that it compiled knows.
    if (is_integer(view.type) && is_integer(declared) && size_of(view.type) == size_of(declared)) {
      view.type = declared;
    }
    for (const std::string_view size : std::span(words).subspan(1)) {
      view.shape.push_back(parse_integer(size).value_or(0));
    }
    outputs_[index] = ask("read_output");
    view.bytes = python_->bytes_of(outputs_[index]);
    return view;
  }

  EffectiveSettings settings() override {
    return {.threads = has_thread_pool(segment_.backend) ? segment_.backend.thread_count() : 1};
  }

 private:
  const Python* python_;
  Segment segment_;
  Object session_;
  Object run_;
  std::vector<Object> outputs_;
};

class IreeEngine final : public Engine {
 public:
  IreeEngine(const BackendSpec& spec, std::string interpreter)
      : interpreter_(std::move(interpreter)),
        python_(interpreter_),
        module_(python_.run_module("nnlap_iree", kSessionSource)) {
    const auto set_flag = [&](std::string_view key, const auto& value) {
      python_.call(module_, "set_flag", "s", fmt::format("--{}={}", key, value).c_str());
    };
    if (has_thread_pool(spec)) set_flag("task_topology_group_count", spec.thread_count());
    for (const auto& [key, value] : spec.settings) {
      if (!key.starts_with("iree-")) set_flag(key, value);  // Those are the compiler's.
    }
  }

  EngineIdentity identity() const override {
    return {python_.text_of(python_.call(module_, "version", "")), interpreter_};
  }

  std::unique_ptr<Session> load(const Segment& segment) override {
    return std::make_unique<IreeSession>(python_, module_, segment);
  }

 private:
  std::string interpreter_;
  Python python_;
  Object module_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  setenv("OPENBLAS_NUM_THREADS", "1", 1);  // Or NumPy starts threads that spin beside IREE's.
  if (!spec.library.empty()) return std::make_unique<IreeEngine>(spec, file);
  const auto interpreter = python_for(file);
  if (!interpreter) {
    throw engine_error("IREE needs Python, and there is none for {}", file)
        .with_hint("name an interpreter with lib=PATH");
  }
  return std::make_unique<IreeEngine>(spec, *interpreter);
}

}  // namespace nnlap::iree
