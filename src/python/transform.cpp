// The checked call of a transform, on the bytes of arrays. tilepack/_transform.py checks their
// types.
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <cstdint>

#include <tilepack/tilepack.hpp>

#include "src/python/array.hpp"
#include "src/python/bindings.hpp"

namespace tilepack::python {
namespace {

using namespace nb::literals;

transform_args args_of(const std::array<dim, 5>& shape, const std::array<dim, 4>& window,
                       dim source_rows, bool plain_is_window) {
  return {.shape = {shape[0], shape[1], shape[2], shape[3], shape[4]},
          .window = {window[0], window[1], window[2], window[3]},
          .source_rows = source_rows,
          .plain_is_window = plain_is_window};
}

array operand(nb::handle object, const char* name) {
  return object.is_none() ? array{} : view(object, name);
}

array output(nb::handle object, const char* name) {
  const array found = operand(object, name);
  if (found.object && !found.is_writable)
    throw error(status::invalid_buffer,
                std::string(name) + " is read-only, but is written; use a copy");
  return found;
}

void execute(const transform& self, nb::handle src_object, nb::handle dst_object,
             const transform_args& call, nb::handle sums_object, nb::handle scales_object,
             nb::handle zero_points_object, nb::handle indices_object) {
  const array src = view(src_object, "src");
  const array dst = output(dst_object, "dst");
  const array sums = output(sums_object, "column_sums");
  const array scales = operand(scales_object, "scales");
  const array zero_points = operand(zero_points_object, "zero_points");
  const array indices = operand(indices_object, "indices");
  transform_args args = call;
  args.src = src.data;
  args.dst = dst.data;
  args.column_sums = static_cast<std::int32_t*>(sums.data);
  args.scales = scales.data;
  args.zero_points = zero_points.data;
  args.indices = indices.data;
  args.threads = src.threads();
  const transform_bytes sizes{src.span_bytes(),    dst.span_bytes(),         sums.span_bytes(),
                              scales.span_bytes(), zero_points.span_bytes(), indices.span_bytes()};
  const nb::gil_scoped_release released;
  self.execute(args, sizes);
}

}  // namespace

void bind_transform(nb::module_& module) {
  nb::class_<transform_args>(module, "Call")
      .def(nb::new_(&args_of), "shape"_a, "window"_a, "source_rows"_a, "plain_is_window"_a);
  nb::class_<transform>(module, "Transform")
      .def("__init__",
           [](transform* self, std::string_view text, std::string_view max_isa) {
             std::construct_at(self, parse_transform_desc(text), options{parse_isa(max_isa)});
           })
      .def("isa", [](const transform& self) { return to_string(self.selected_isa()); })
      .def("dst_bytes",
           nb::overload_cast<const transform_args&>(&transform::required_bytes, nb::const_))
      .def("execute", execute, "src"_a, "dst"_a, "call"_a = transform_args{},
           "column_sums"_a = nb::none(), "scales"_a = nb::none(), "zero_points"_a = nb::none(),
           "indices"_a = nb::none());
  module.def(
      "check_array", [](nb::handle object, const char* name) { view(object, name); },
      "object"_a.none(), "name"_a);
}

}  // namespace tilepack::python
