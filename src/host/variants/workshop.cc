#include "host/variants/workshop.h"

#include <array>
#include <fstream>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "host/tensor_files/npy.h"
#include "host/workload/importable.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Its arguments are the tools' folders, which an isolated Python may not know of.
constexpr auto kVariantsProgram = std::to_array<EmbeddedFile>({
    {"__main__.py",
     "import pathlib, sys\n"
     "sys.path[1:1] = [folder for folder in sys.argv[1:] if folder not in sys.path]\n"
     "import nnlap_variants.serve\n"
     "nnlap_variants.serve.main(pathlib.Path(__file__).parent)\n"},
#include "nnlap_variants.inc"
});

// A model's names need not be UTF-8.
std::string as_line(const json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace);
}

void write_scratch_file(const fs::path& path, std::string_view contents) {
  if (!(std::ofstream(path, std::ios::binary) << contents << std::flush))
    throw errno_error(Fault::kEngine, "cannot write " + path.string());
}

// The child's reply, past whatever its tools print.
json hear_reply(PythonChild& child, Nanoseconds deadline) {
  constexpr std::size_t kShownWidth = 200;
  std::string cause;  // Python puts it last.
  while (const std::optional<std::string> line = child.read_line(deadline)) {
    json reply = json::parse(*line, nullptr, /*allow_exceptions=*/false);
    if (reply.contains("answer") || reply.contains("failure")) return reply;
    if (!line->empty()) cause = ": " + line->substr(0, kShownWidth);
  }
  if (now() >= deadline) throw engine_error("the tools ran out of time");
  throw engine_error("the tools' Python {}{}", child.wait().describe(), cause);
}

}  // namespace

Workshop::Workshop(VariantJob job, VariantTools tools, const fs::path& parent)
    : job_(std::move(job)), tools_(std::move(tools)), folder_(parent) {}

std::string Workshop::hash() const {
  std::string listing = job_.model.hash() + tools_.versions + as_line(job_.fields);
  for (const EmbeddedFile& file : kVariantsProgram) listing += hash_of_text(file.text);
  for (const std::vector<HeldTensor>& sample : job_.samples) {
    for (const HeldTensor& tensor : sample) {
      listing.append(name_of(tensor->type)).append(as_line(tensor->shape));
      listing += content_hash(std::array{tensor->bytes});
    }
  }
  return hash_of_text(listing);
}

void Workshop::link(std::string_view name, const fs::path& target) {
  const fs::path path = folder_.path() / name;
  std::error_code failure;
  fs::remove(path, failure);
  fs::create_symlink(target, path, failure);
  if (failure) throw engine_error("cannot create {}: {}", path.string(), failure.message());
}

void Workshop::write_job() {
  const fs::path& folder = folder_.path();
  link("model", importable_file(job_.model, folder));
  for (std::size_t sample = 0; sample < job_.samples.size(); ++sample) {
    for (std::size_t input = 0; input < job_.samples[sample].size(); ++input) {
      write_scratch_file(folder / fmt::format("{}.{}.npy", sample, input),
                         format_npy(job_.samples[sample][input].view()));
    }
  }
  json fields = job_.fields;
  fields["samples"] = job_.samples.size();
  write_scratch_file(folder / "job.json", as_line(fields));
}

std::unique_ptr<PythonChild> Workshop::start() {
  if (!has_job_) write_job();
  has_job_ = true;
  const std::map<std::string, std::string> variables{
      {"ORT_DISABLE_TELEMETRY", "1"},
      {"OPENBLAS_NUM_THREADS", "1"},  // More would spin on into the next timed run.
      {"TQDM_DISABLE", "1"},
      {"TMPDIR", folder_.path()}};
  return std::make_unique<PythonChild>(tools_.python, kVariantsProgram, folder_.path(),
                                       tools_.folders, variables);
}

json Workshop::ask(json request, Nanoseconds deadline) {
  // The child is put back only once it has replied, so any exception ends it.
  std::unique_ptr<PythonChild> child = std::move(child_);
  if (!child || child->has_ended()) child = start();
  request["seconds"] = to_seconds(static_cast<double>(deadline - now()));
  child->write_line(as_line(request));
  const json reply = hear_reply(*child, deadline);
  child_ = std::move(child);
  if (reply.contains("failure")) throw engine_error("{}", reply.value("failure", ""));
  return reply.at("answer");
}

}  // namespace nnlap
