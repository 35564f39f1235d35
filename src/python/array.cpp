#include "src/python/array.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <string_view>

#include "src/python/pytorch.hpp"

namespace tilepack::python {
namespace {

PyArrayObject* as_numpy(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

std::optional<data_type> float_type_of(PyArrayObject* object) {
  if (PyArray_ISBYTESWAPPED(object)) return std::nullopt;
  if (PyArray_TYPE(object) == NPY_FLOAT) return data_type::f32;
  if (PyArray_TYPE(object) == NPY_HALF) return data_type::f16;
  // It gets its number when ml_dtypes is imported.
  const std::string_view name = PyArray_DESCR(object)->typeobj->tp_name;
  return name == "ml_dtypes.bfloat16" ? std::optional(data_type::bf16) : std::nullopt;
}

}  // namespace

std::size_t array::span_bytes() const {
  dim bytes = element_bytes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 || (shape[axis] > 1 && strides[axis] < 0)) return 0;
    bytes += (shape[axis] - 1) * stride_bytes(axis);
  }
  return static_cast<std::size_t>(bytes);
}

thread_pool array::threads() const { return is_tensor ? pytorch_threads() : thread_pool{}; }

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

array view(nb::handle object, const char* name) {
  if (PyArray_Check(object.ptr()) == 0) {
    if (is_pytorch_tensor(object)) return view_tensor(object, name);
    nb::raise_type_error("%s is a %s, but must be a NumPy array or a PyTorch tensor", name,
                         Py_TYPE(object.ptr())->tp_name);
  }
  PyArrayObject* given = as_numpy(object);
  if (PyDataType_REFCHK(PyArray_DESCR(given)))
    nb::raise_type_error("%s holds Python objects, but must hold numbers", name);
  return {.object = object,
          .is_writable = PyArray_ISWRITEABLE(given) != 0,
          .data = PyArray_DATA(given),
          .float_type = float_type_of(given),
          .element_bytes = PyArray_ITEMSIZE(given),
          .shape = {PyArray_DIMS(given), static_cast<std::size_t>(PyArray_NDIM(given))},
          .strides = PyArray_STRIDES(given),
          .stride_unit_bytes = 1};
}

new_array empty_like(const array& like, std::span<const dim> shape) {
  if (like.is_tensor) return empty_tensor(like.float_type.value_or(data_type::f32), shape);
  PyArray_Descr* type = PyArray_DESCR(as_numpy(like.object));
  Py_INCREF(type);  // The call takes it.
  PyObject* made = PyArray_Empty(static_cast<int>(shape.size()), shape.data(), type, 0);
  if (made == nullptr) throw nb::python_error();
  return {nb::steal(made), PyArray_DATA(as_numpy(made))};
}

std::string attribute_text(nb::handle object, const char* name) {
  return nb::str(nb::getattr(object, name)).c_str();
}

}  // namespace tilepack::python
