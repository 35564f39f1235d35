// The tensors of a packed file, as bytes that keep its mapping alive.
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <string>

#include <tilepack/file.hpp>
#include <tilepack/text.hpp>

#include "src/python/array.hpp"
#include "src/python/bindings.hpp"

namespace tilepack::python {
namespace {

file::model open_model(const std::string& path, bool verify_checksums) {
  const nb::gil_scoped_release released;
  return file::model(path, {verify_checksums});
}

nb::list read_file(const nb::bytes& path, bool verify_checksums) {
  const file::model model = open_model(path.c_str(), verify_checksums);
  const nb::object owner = nb::cast(model);
  nb::list tensors;
  for (const file::tensor& each : model.tensors()) {
    const nb::ndarray<nb::numpy, const std::uint8_t> bytes(each.data, {each.size_bytes}, owner);
    const std::string descriptor =
        each.layout ? to_string({each.k, each.n, {data_type::f32, each.order}, *each.layout}) : "";
    tensors.append(nb::make_tuple(each.name, each.dtype, each.shape, bytes, descriptor));
  }
  return tensors;
}

}  // namespace

void bind_file(nb::module_& module) {
  const nb::class_<file::model> mapping(module, "Mapping");
  module.def("read_file", read_file);
}

}  // namespace tilepack::python
