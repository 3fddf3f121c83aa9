#include "host/compat/iree_inputs.h"

#include <algorithm>
#include <set>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "host/compat/tensor_arguments.h"
#include "host/tensor_files/literal.h"
#include "host/tensor_files/npy.h"

namespace nnlap::compat {
namespace {

// [TYPE=]SIGN PATH.
struct FileArgument {
  std::string_view type;
  char sign = 0;  // 0 if the argument is of another form.
  std::string path;
};

FileArgument divide_file_argument(std::string_view argument) {
  argument = trim(argument);
  if (argument.size() > 1 && argument.starts_with('"') && argument.ends_with('"'))
    argument = argument.substr(1, argument.size() - 2);
  if (argument.ends_with(".npy") && argument.find_first_of("@+*") == 0)
    return {{}, argument.front(), std::string(argument.substr(1))};
  const std::size_t equals = argument.find('=');
  const std::string_view type = argument.substr(0, equals);
  if (equals == std::string_view::npos || !is_literal_type(type)) return {};
  const std::string_view value = argument.substr(equals + 1);
  std::error_code absent;  // As for f32=+1.5.
  if (value.find_first_of("@+") != 0 || !std::filesystem::exists(value.substr(1), absent))
    return {};
  return {type, value.front(), std::string(value.substr(1))};
}

}  // namespace

IreeInputs::IreeInputs(std::span<const std::string> arguments) {
  std::set<std::string> continued;
  for (const std::string& argument : arguments) {
    if (const FileArgument file = divide_file_argument(argument); file.sign == '+')
      continued.insert(file.path);
  }
  for (const std::string& argument : arguments) {
    const FileArgument file = divide_file_argument(argument);
    if (file.sign != 0 && file.type.empty()) {
      in_context(file.path, [&] { add_arrays(file.sign, file.path); });
    } else if (file.sign != 0 && continued.contains(file.path)) {
      in_context(file.path, [&] { add_bytes(file.type, file.sign, file.path); });
    } else {
      requests_.push_back(read_tensor_request(argument));
    }
  }
}

std::vector<std::string> IreeInputs::divided_files() const {
  std::vector<std::string> paths;
  for (const auto& [path, cursor] : cursors_) paths.push_back(path);
  return paths;
}

IreeInputs::Cursor& IreeInputs::cursor_in(const std::string& path, char sign) {
  if (sign == '@' || !cursors_.contains(path)) cursors_[path] = {MappedFile(path)};
  return cursors_[path];
}

void IreeInputs::add_arrays(char sign, const std::string& path) {
  Cursor& cursor = cursor_in(path, sign);
  const auto arrays = split_npy(cursor.file.bytes());
  const std::size_t end = sign == '*' ? arrays.size() : cursor.next + 1;
  if (end > arrays.size())
    throw usage_error("it holds only {}", count_of(std::ssize(arrays), "array"));
  for (; cursor.next < end; ++cursor.next) {
    requests_.push_back(TensorRequest::to_any(
        arrays.size() == 1 ? std::filesystem::path(path) : save(arrays[cursor.next], path)));
  }
}

void IreeInputs::add_bytes(std::string_view type, char sign, const std::string& path) {
  Cursor& cursor = cursor_in(path, sign);
  const auto rest = cursor.file.bytes().subspan(cursor.next);
  const std::size_t size = parse_literal(type, {})->bytes.size();
  if (size > rest.size())
    throw usage_error("{} needs {} bytes, but only {} are left", type, size, rest.size());
  cursor.next += size;
  requests_.push_back(TensorRequest::to_any(
      TensorLiteral{fmt::format("{}=@{}", type, save(rest.first(size), path).string())}));
}

// Named after its origin, for errors to be understood.
std::filesystem::path IreeInputs::save(std::span<const std::byte> piece,
                                       const std::string& origin) {
  std::filesystem::path path =
      folder_.path() /
      fmt::format("{}-{}", requests_.size(), std::filesystem::path(origin).filename().string());
  replace_file(path, as_text(piece));
  return path;
}

}  // namespace nnlap::compat
