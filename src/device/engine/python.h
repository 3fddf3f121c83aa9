#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "core/base/environment.h"
#include "core/base/handle.h"
#include "core/base/shared_library.h"

namespace nnlap {

struct PyObject;
using PythonObject = Handle<PyObject>;

struct PythonInstall {
  // Asks the interpreter at this path.
  static PythonInstall of(const std::string& interpreter);

  // Loads its library for all later libraries to use. `user` is what needs it, for an error.
  SharedLibrary load(const std::string& user) const;

  std::string library;
  std::string home;
  std::string packages;  // Folders, as in PYTHONPATH.
};

// A Python interpreter inside this process, reached through its stable ABI, so that nnlap is not
// built against any one version. It is never shut down. Hold a Turn to use it or its objects.
class Python {
 public:
  // Errors are said to be those of `engine`.
  Python(const PythonInstall& install, std::string engine);

  // Python's global lock. An engine gives it up while it computes.
  class Turn {
   public:
    explicit Turn(const Python& python);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { python_->api_.PyEval_SaveThread(); }

   private:
    const Python* python_;
  };

  // The turn in which an engine is imported. NumPy would otherwise start threads as it loads, which
  // spin beside the engine's.
  class FirstTurn {
   public:
    explicit FirstTurn(const Python& python) : turn_(python) {}

   private:
    ScopedVariables variables_{ScopedVariables::Values{{"OPENBLAS_NUM_THREADS", "1"}}};
    Turn turn_;
  };

  PythonObject run_module(const char* name, const char* source) const;
  PythonObject attribute(const PythonObject& object, const char* name) const;

  // `format` describes the arguments as for Py_BuildValue.
  template <typename... Args>
  PythonObject call(const PythonObject& object, const char* method, const char* format,
                    Args... args) const {
    return own(api_.PyObject_CallMethod(object.get(), method, format, args...));
  }
  void call(const PythonObject& function) const { own(api_.PyObject_CallNoArgs(function.get())); }

  // A read-only view for Python, which must not keep it.
  PythonObject view_of(std::span<const std::byte> bytes) const;
  // The contents of a `bytes` object, valid while it lives.
  std::span<const std::byte> bytes_of(const PythonObject& object) const;
  std::string text_of(const PythonObject& object) const;

 private:
  struct Api {
    using Size = std::ptrdiff_t;

    SharedLibrary library;

    NNLAP_IMPORT(Py_IsInitialized, int());
    NNLAP_IMPORT(Py_InitializeEx, void(int));
    NNLAP_IMPORT(PyGILState_Ensure, int());
    NNLAP_IMPORT(PyEval_SaveThread, void*());
    NNLAP_IMPORT(Py_DecRef, void(PyObject*));
    NNLAP_IMPORT(Py_CompileString, PyObject*(const char*, const char*, int));
    NNLAP_IMPORT(PyImport_ExecCodeModule, PyObject*(const char*, PyObject*));
    NNLAP_IMPORT(PyObject_GetAttrString, PyObject*(PyObject*, const char*));
    NNLAP_IMPORT(PyObject_CallMethod, PyObject*(PyObject*, const char*, const char*, ...));
    NNLAP_IMPORT(PyObject_CallNoArgs, PyObject*(PyObject*));
    NNLAP_IMPORT(PyObject_Str, PyObject*(PyObject*));
    NNLAP_IMPORT(PyUnicode_AsUTF8String, PyObject*(PyObject*));
    NNLAP_IMPORT(PyBytes_AsStringAndSize, int(PyObject*, char**, Size*));
    NNLAP_IMPORT(PyMemoryView_FromMemory, PyObject*(const void*, Size, int));
    NNLAP_IMPORT(PyErr_Fetch, void(PyObject**, PyObject**, PyObject**));
  };

  // Takes a new reference; null means an exception, which becomes ours.
  PythonObject own(PyObject* object) const;

  std::string engine_;
  Api api_;
};

}  // namespace nnlap
