#include "device/engine/python.h"

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

// conda's interpreter is linked statically, and names the archive though it has the shared library.
constexpr const char* kDescribeInterpreter = R"(
import os, sys, sysconfig
folder, name = sysconfig.get_config_vars("LIBDIR", "INSTSONAME")
print(os.path.join(folder, name[:-2] + ".so.1.0" if name.endswith(".a") else name))
print(sys.base_prefix)
print(os.pathsep.join(filter(None, sys.path)))
)";

}  // namespace

PythonInstall PythonInstall::of(const std::string& interpreter) {
  const CommandResult answer = run_command({interpreter, "-I", "-c", kDescribeInterpreter});
  const auto lines = tokens(answer.output, "\n");
  if (!answer.succeeded() || lines.size() != 3) {
    throw engine_error("{} is not a working Python interpreter", interpreter);
  }
  return {std::string(lines[0]), std::string(lines[1]), std::string(lines[2])};
}

SharedLibrary PythonInstall::load(const std::string& user) const {
  try {
    // Extension modules expect to find Python's symbols already loaded.
    return SharedLibrary(library, SharedLibrary::Scope::kGlobal);
  } catch (const Error& error) {
    throw error.with_hint(user +
                          " needs Python as a shared library; on Debian, install python3-dev");
  }
}

Python::Python(const PythonInstall& install, std::string engine)
    : engine_(std::move(engine)), api_{install.load(engine_)} {
  const ScopedVariables paths({{"PYTHONHOME", install.home}, {"PYTHONPATH", install.packages}});
  if (api_.Py_IsInitialized() != 0) return;
  api_.Py_InitializeEx(/*install signal handlers*/ 0);
  api_.PyEval_SaveThread();
}

// PyGILState_Release is never called, since it would discard the thread's state after each run.
Python::Turn::Turn(const Python& python) : python_(&python) { python.api_.PyGILState_Ensure(); }

PythonObject Python::run_module(const char* name, const char* source) const {
  constexpr int kWholeFile = 257;
  const PythonObject code = own(api_.Py_CompileString(source, name, kWholeFile));
  return own(api_.PyImport_ExecCodeModule(name, code.get()));
}

PythonObject Python::attribute(const PythonObject& object, const char* name) const {
  return own(api_.PyObject_GetAttrString(object.get(), name));
}

PythonObject Python::view_of(std::span<const std::byte> bytes) const {
  constexpr int kReadOnly = 0x100;
  // Python refuses a null address even for no bytes.
  const void* const address = bytes.empty() ? static_cast<const void*>("") : bytes.data();
  return own(api_.PyMemoryView_FromMemory(address, std::ssize(bytes), kReadOnly));
}

std::span<const std::byte> Python::bytes_of(const PythonObject& object) const {
  char* data = nullptr;
  Api::Size size = 0;
  if (api_.PyBytes_AsStringAndSize(object.get(), &data, &size) != 0) own(nullptr);
  return std::as_bytes(std::span(data, size));
}

std::string Python::text_of(const PythonObject& object) const {
  const PythonObject text = own(api_.PyObject_Str(object.get()));
  return std::string(as_text(bytes_of(own(api_.PyUnicode_AsUTF8String(text.get())))));
}

PythonObject Python::own(PyObject* object) const {
  if (object != nullptr) return {object, api_.Py_DecRef};
  std::array<PyObject*, 3> raised{};
  api_.PyErr_Fetch(raised.data(), &raised[1], &raised[2]);
  const PythonObject type(raised[0], api_.Py_DecRef);
  const PythonObject value(raised[1], api_.Py_DecRef);
  const PythonObject traceback(raised[2], api_.Py_DecRef);
  throw engine_error("{} says: {}", engine_, trim(text_of(value ? value : type)));
}

}  // namespace nnlap
