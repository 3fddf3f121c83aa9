// Reads the result document that the argument names, and prints it as nnlap would write it.

#include <iostream>

#include "core/base/file.h"
#include "host/result/json.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    const std::string text = nnlap::read_text(argv[1], nnlap::limits::kDataBytes);
    std::cout << nnlap::to_json(nnlap::parse_findings(text));
    return 0;
  } catch (...) {
    std::cerr << nnlap::current_error().message() << '\n';
    return 2;
  }
}
