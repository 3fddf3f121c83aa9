#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/model/pte/container.h"

// An ExecuTorch program, as far as the reader and the engine need to know it. The schema is
// program.fbs in ExecuTorch's wheel.
namespace nnlap::pte {

// An argument or a result of a method. Of what is not a tensor, only a number that a method returns
// is a port: the runtime refuses any argument but the one that the method was exported with.
struct MethodPort {
  TensorSpec spec;           // Its axes are in PyTorch's order, however it lies in memory.
  std::size_t position = 0;  // Among all of the method's arguments, or all of its results.
  std::vector<std::uint8_t> memory_order;  // Its axes from the outermost; empty if row-major.
  bool is_callers = false;                 // The runtime has no memory for it.
  bool is_written = false;                 // An input that the method changes in place.
};

struct Instruction {
  enum class Kind : std::uint8_t { kKernel, kDelegate, kBookkeeping };

  Kind kind = Kind::kBookkeeping;
  std::string name;   // A kernel's, without its overload, or a delegate's.
  int operators = 0;  // How many a delegate stands for, if that is known.
};

struct Method {
  std::string name;
  std::vector<MethodPort> inputs;
  std::vector<MethodPort> outputs;
  std::vector<std::vector<Instruction>> chains;
  HiddenOperators hidden;
};

struct Program {
  std::vector<Method> methods;
  std::set<std::string> missing_keys;  // Of the weights that are not in the file.
};

Program read_program(Bytes file, GraphAllowance& allowance);

}  // namespace nnlap::pte
