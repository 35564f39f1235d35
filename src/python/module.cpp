#include <exception>

#include <tilepack/error.hpp>

#include "src/python/array.hpp"
#include "src/python/bindings.hpp"

namespace tilepack::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const error& refusal) {
    PyObject* kind = PyExc_ValueError;
    if (refusal.status() == status::system_failure) kind = PyExc_OSError;
    if (refusal.status() == status::wrong_kernel) kind = PyExc_RuntimeError;
    // Unlike PyErr_SetString, it takes a path that is not UTF-8.
    PyErr_Format(kind, "%s", refusal.what());
  }
}

}  // namespace
}  // namespace tilepack::python

NB_MODULE(_core, module) {  // NOLINT: nanobind's macro
  using namespace tilepack::python;
  // The caches hold objects until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  import_numpy();
  module.attr("version") = TILEPACK_VERSION_TEXT;
  bind_descriptors(module);
  bind_transform(module);
  bind_linear(module);
  bind_file(module);
}
