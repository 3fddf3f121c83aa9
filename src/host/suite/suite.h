#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/files/footprint.h"
#include "host/history/cells.h"

// A suite is many measurements, called cells, each of which is one nnlap command in a child
// process. docs/suites.md gives the file's format.
//
// read_suite parses the file, and list_cells expands its groups into cells. A CellStore
// (cell_store.h) then tells which cells already have a result, and dispatch_cells (dispatch.h) runs
// the others. The results are ordinary files, which host/history reads.

namespace nnlap {

// A value, with where it was written, for errors.
struct Written {
  std::string text;
  std::string place;  // "suite.toml:12"; empty if it came from the command line.
};

// One of the measuring commands' options, by its long name.
struct SuiteOption {
  Written name;
  std::vector<std::string> arguments;  // As they stand on a command line.
};

// The models, on each backend, device and setting of shapes, for each task.
struct SuiteGroup {
  std::string name;  // Tells its cells from those of other groups.
  std::vector<Written> models;
  std::vector<Written> backends;
  std::vector<Written> devices;
  std::vector<Written> tasks;
  std::vector<std::vector<Written>> shapes;
  std::vector<std::vector<Written>> dimensions;
  std::vector<SuiteOption> options;
};

struct Suite {
  std::filesystem::path path;
  std::filesystem::path folder;  // Where its paths start.
  std::vector<SuiteGroup> groups;
};

// A TOML file, or a folder of models.
Suite read_suite(const std::filesystem::path& path);

struct Cell {
  CellName name;  // With the shapes as they were asked for.
  std::string task;
  std::string model;    // The model's path.
  std::string sources;  // The state of all that its result rests on; see SourceState.
  std::vector<std::string> arguments;  // Without those that name its files.
  std::string folder;                  // Within the suite's output.
};

// What only the command line's parser knows.
struct CommandSyntax {
  std::function<bool(const std::string& task, const std::string& option)> takes;
  std::function<Footprint(const std::vector<std::string>& command)> parse;  // Throws.
};

// Refuses any mistake, with its line. A backend gets no cell for a model that it cannot open, and
// `notices` says so. The suite's folder must be the current one. What the cells read is added to
// `footprint`.
std::vector<Cell> list_cells(const Suite& suite, const CommandSyntax& syntax, Footprint& footprint,
                             Notices& notices);

}  // namespace nnlap
