#pragma once

#include <string>
#include <vector>

#include "host/compat/llama_flags.h"
#include "host/result/result.h"

// llama-bench's output, with the fields of its build 9222.
namespace nnlap::compat {

struct LlamaRow {
  LlamaTest test;
  Result result;  // It must have a generation.
  std::string architecture;
  std::string date;
  std::vector<Nanoseconds> samples;
};

// Prints each row as it comes. The table's heading waits for the first, which tells the backend.
class LlamaPrinter {
 public:
  LlamaPrinter(LlamaFormat format, const LlamaOptions& options, void (*write)(std::string_view))
      : format_(format), shown_(options.varied), write_(write) {}

  void add(const LlamaRow& row);
  void finish() const;

 private:
  std::string table_row(const LlamaRow& row, bool with_heading);

  LlamaFormat format_;
  std::set<std::string> shown_;  // The parameters that have a column in the table.
  void (*write_)(std::string_view);
  bool is_empty_ = true;
  std::int64_t build_number_ = 0;
};

}  // namespace nnlap::compat
