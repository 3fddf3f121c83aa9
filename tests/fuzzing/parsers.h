#pragma once

#include <string_view>

// Each reads any bytes, uses what it read as nnlap would, and checks what must then hold. It may
// throw an Error.
namespace nnlap::fuzzing {

void try_model(std::string_view bytes);
void try_ptd(std::string_view bytes);
void try_literal(std::string_view text);
void try_npy(std::string_view bytes);
void try_csv(std::string_view bytes);
void try_labels(std::string_view bytes);
void try_json_tensors(std::string_view bytes);
void try_image(std::string_view bytes);
void try_frame(std::string_view bytes);
void try_backend(std::string_view text);
void try_plan(std::string_view text);
void try_result(std::string_view text);
void try_manifest(std::string_view text);
void try_exec_time(std::string_view text);

// Ends the program unless it holds.
void require(bool holds);

}  // namespace nnlap::fuzzing
