#pragma once

// The cli module turns a command line into a request, and a command's findings into output and an
// exit status. Only this module and compat know the syntax of what a user types.
//
// main() calls run_command_line, which parses the words into a Command (arguments.h), refuses
// clashing files (footprints.h), runs the command under a Recorder (recorder.h), and writes the
// report, the messages and the JSON through an Outlet (outlet.h). Options are declared in
// options.cc and the *_arguments.cc files; their values are read by values.h and model_values.h.
namespace nnlap {

// Does what the command line asks, and returns the exit status.
int run_command_line(int count, const char* const* values);

}  // namespace nnlap
