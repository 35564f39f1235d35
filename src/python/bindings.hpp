// The parts of the module tilepack._core. Its types are in tilepack/_core.pyi.
#pragma once

#include <nanobind/nanobind.h>

namespace tilepack::python {

void bind_descriptors(nanobind::module_& module);
void bind_transform(nanobind::module_& module);
void bind_linear(nanobind::module_& module);
void bind_file(nanobind::module_& module);

}  // namespace tilepack::python
