#include "host/tensor_files/hdf5.h"

#include <hdf5.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "host/tensor_files/natural_order.h"

namespace nnlap {
namespace {

using enum ElementType;

constexpr const char* kGroup = "value";

// The innermost entry of the library's error stack is the cause.
Error last_error() {
  std::string cause = "unknown error";
  const auto take = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take, &cause);
  return usage_error("HDF5 says: {}", cause);
}

template <typename Status>
Status check(Status status) {
  if (status < 0) throw last_error();
  return status;
}

// Sole owner of an open file, group, dataset, space or type.
class Object {
 public:
  explicit Object(hid_t id) : id_(check(id)) {}
  Object(Object&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Object& operator=(Object&&) = delete;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object() {
    if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
  }

  hid_t id() const { return id_; }

 private:
  hid_t id_;
};

Object memory_type(ElementType type) {
  const bool wide = size_of(type) == sizeof(double);
  if (is_float(type)) {
    Object real(H5Tcopy(wide ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT));
    if (type != kF16) return real;
    check(H5Tset_fields(real.id(), /*sign*/ 15, /*exponent*/ 10, 5, /*fraction*/ 0, 10));
    check(H5Tset_size(real.id(), 2));
    check(H5Tset_ebias(real.id(), 15));
    return real;
  }
  Object integer(
      H5Tcopy(kind_of(type) == ElementKind::kSigned ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64));
  check(H5Tset_size(integer.id(), size_of(type)));
  return integer;
}

ElementType element_type_of(hid_t stored) {
  const std::size_t bits = 8 * H5Tget_size(stored);
  std::optional<ElementType> type;
  switch (H5Tget_class(stored)) {
    case H5T_FLOAT:
      type = element_type_named(fmt::format("f{}", bits));
      break;
    case H5T_INTEGER:
      type = element_type_named(
          fmt::format("{}{}", H5Tget_sign(stored) == H5T_SGN_NONE ? 'u' : 'i', bits));
      break;
    case H5T_ENUM:  // As h5py stores bool.
      if (bits == 8 && H5Tget_nmembers(stored) == 2) type = kBool;
      break;
    case H5T_STRING:
      type = kString;
      break;
    default:
      break;
  }
  if (!type) throw usage_error("its elements are not numbers, bools or strings");
  return *type;
}

Tensor read_strings(hid_t dataset, hid_t stored, hid_t space, const Shape& shape) {
  const std::size_t count = element_count(shape);
  std::vector<std::string_view> strings;
  if (H5Tis_variable_str(stored) > 0) {
    std::vector<char*> pointers(count);
    void* const buffer = static_cast<void*>(pointers.data());
    check(H5Dread(dataset, stored, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer));
    for (const char* text : pointers) strings.emplace_back(text != nullptr ? text : "");
    Tensor tensor = Tensor::of_strings(shape, strings);
    H5Dvlen_reclaim(stored, space, H5P_DEFAULT, buffer);
    return tensor;
  }
  const std::size_t width = H5Tget_size(stored);
  const Tensor items(kU8, {static_cast<std::int64_t>(count), static_cast<std::int64_t>(width)});
  check(H5Dread(dataset, stored, H5S_ALL, H5S_ALL, H5P_DEFAULT, items.bytes().data()));
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view item = as_text(items.bytes()).substr(i * width, width);
    strings.push_back(item.substr(0, item.find('\0')));
  }
  return Tensor::of_strings(shape, strings);
}

Tensor read_dataset(hid_t dataset) {
  const Object space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space.id()) == H5S_NULL) throw usage_error("it has no shape");
  std::vector<hsize_t> sizes(check(H5Sget_simple_extent_ndims(space.id())));
  H5Sget_simple_extent_dims(space.id(), sizes.data(), nullptr);
  const Shape shape(sizes.begin(), sizes.end());

  const Object stored(H5Dget_type(dataset));
  const ElementType type = element_type_of(stored.id());
  if (type == kString) return read_strings(dataset, stored.id(), space.id(), shape);
  Tensor tensor(type, shape);
  const Object wanted = type == kBool ? Object(H5Tcopy(stored.id())) : memory_type(type);
  check(H5Dread(dataset, wanted.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor.bytes().data()));
  return tensor;
}

// Links to other files are not followed.
std::vector<std::string> member_names(hid_t group) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD)
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  std::ranges::sort(names, naturally_before);
  return names;
}

void write_dataset(hid_t group, const std::string& name, const TensorView& tensor) {
  const std::vector<hsize_t> sizes(tensor.shape.begin(), tensor.shape.end());
  const Object space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
  const auto write = [&](const Object& type, const void* data) {
    const Object dataset(H5Dcreate2(group, name.c_str(), type.id(), space.id(), H5P_DEFAULT,
                                    H5P_DEFAULT, H5P_DEFAULT));
    if (tensor.count() == 0) return;
    check(H5Dwrite(dataset.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
  };
  if (tensor.type == kString) {
    const auto views = tensor.strings();
    const std::vector<std::string> terminated(views.begin(), views.end());
    std::vector<const char*> pointers(terminated.size());
    std::ranges::transform(terminated, pointers.begin(), &std::string::c_str);
    const Object type(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type.id(), H5T_VARIABLE));
    check(H5Tset_cset(type.id(), H5T_CSET_UTF8));
    write(type, static_cast<const void*>(pointers.data()));
  } else if (tensor.type == kBF16) {
    write(memory_type(kF32), convert(tensor, kF32).bytes().data());
  } else {
    write(memory_type(tensor.type), tensor.bytes.data());
  }
}

// Errors reach the user through our exceptions. Locks fail on many network file systems.
Object file_access() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Object access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access.id(), false, true));
  return access;
}

}  // namespace

TensorList read_hdf5(const std::filesystem::path& path) {
  if (MappedFile(path).bytes().empty()) throw usage_error("the file is empty");
  const Object file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access().id()));
  const bool in_group =
      std::ranges::count(member_names(file.id()), kGroup) != 0 &&
      H5Iget_type(Object(H5Oopen(file.id(), kGroup, H5P_DEFAULT)).id()) == H5I_GROUP;
  const Object group(H5Gopen2(file.id(), in_group ? kGroup : "/", H5P_DEFAULT));
  TensorList tensors;
  for (const std::string& name : member_names(group.id())) {
    const Object member(H5Oopen(group.id(), name.c_str(), H5P_DEFAULT));
    if (H5Iget_type(member.id()) != H5I_DATASET) continue;
    HeldTensor tensor(
        in_context(fmt::format("dataset '{}'", name), [&] { return read_dataset(member.id()); }));
    tensors.push_back({name == std::to_string(tensors.size()) ? "" : name, std::move(tensor)});
  }
  if (tensors.empty()) {
    throw usage_error("it has no datasets in /{}", in_group ? kGroup : "")
        .with_hint("store the tensors as /value/0, /value/1 and so on");
  }
  return tensors;
}

void write_hdf5(const std::filesystem::path& path, const TensorList& tensors) {
  const Object file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, file_access().id()));
  const Object group(H5Gcreate2(file.id(), kGroup, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    write_dataset(group.id(), std::to_string(i), tensors[i].tensor.view());
  }
  check(H5Fflush(file.id(), H5F_SCOPE_GLOBAL));
}

}  // namespace nnlap
