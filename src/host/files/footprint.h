#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

// The files module keeps a command from destroying the user's files. A command's footprint is every
// path that the command reads or writes.
//
// Before anything is measured or written, a front end lists its request's paths with add_paths
// (requests.h), adds its own outputs, and calls refuse_clashes (clashes.h). A suite also calls
// visit_sources on a cell's readings, to tell whether a stored result still stands.
namespace nnlap {

// A path that the user named for reading, which may stand for several files.
struct Reading {
  enum class Kind : std::uint8_t {
    kFiles,    // A file, or a folder with all that is under it.
    kModel,    // A model with its external weights, or a package.
    kSamples,  // A tensor file, a list that may name raw files, or a folder of samples.
  };

  std::filesystem::path path;
  std::string role;  // Completes "x is ...", as in "the model".
  Kind kind = Kind::kFiles;
};

// What goes into a file decides which files it may replace. None may replace a model.
enum class Content : std::uint8_t {
  kData,    // Tensors, or another program's file.
  kText,    // It does not replace a binary file.
  kReport,  // Text that also takes no name that suits a result, a suite or a model.
};

struct OutputFile {
  std::string flag;
  std::filesystem::path path;
  Content content = Content::kText;
};

// A folder in which the command chooses the names. Only its writer can tell its own earlier files
// from the user's, and must do so.
struct OutputFolder {
  std::string flag;
  std::filesystem::path path;
  std::vector<std::string> patterns;  // Of the entries that it may make, replace or remove.
};

struct Footprint {
  std::vector<Reading> readings;
  std::vector<OutputFile> files;
  std::vector<OutputFolder> folders;

  // These methods ignore an empty path, which is an option that was not given.
  void reads(const std::filesystem::path& path, std::string role,
             Reading::Kind kind = Reading::Kind::kFiles);
  void reads_model(const std::filesystem::path& path);
  void writes(std::string flag, const std::filesystem::path& path,
              Content content = Content::kText);
  void writes_into(std::string flag, const std::filesystem::path& path,
                   std::vector<std::string> patterns);
};

using SourceVisitor =
    std::function<void(const std::filesystem::path& file, const std::string& role)>;

// The files that a reading stands for. One that cannot be understood stands for itself, since the
// command will report what is wrong with it.
void visit_sources(const Reading& reading, const SourceVisitor& visit);

}  // namespace nnlap
