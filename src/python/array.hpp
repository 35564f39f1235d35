// NumPy arrays and PyTorch tensors, seen alike and without a copy.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include <tilepack/descriptor.hpp>
#include <tilepack/threads.hpp>

namespace tilepack::python {

namespace nb = nanobind;

struct array {
  nb::handle object;
  bool is_tensor = false;
  bool is_writable = false;
  void* data = nullptr;
  std::optional<data_type> float_type = std::nullopt;  // f32, bf16 or f16
  dim element_bytes = 0;
  std::span<const dim> shape{};
  const dim* strides = nullptr;
  dim stride_unit_bytes = 0;

  dim stride_bytes(std::size_t axis) const { return strides[axis] * stride_unit_bytes; }

  // From `data` to the end of the last element. It is 0 if a stride is negative.
  std::size_t span_bytes() const;

  // PyTorch's own for a tensor, so that two pools never fight. NumPy has none to lend.
  thread_pool threads() const;
};

struct new_array {
  nb::object object;
  void* data;
};

void import_numpy();

// Refuses anything but elements in this process's memory, and a tensor that wants a gradient.
array view(nb::handle object, const char* name);

// Dense and not initialised, with the kind and type of `like`.
new_array empty_like(const array& like, std::span<const dim> shape);

// As Python prints it, for a message.
std::string attribute_text(nb::handle object, const char* name);

}  // namespace tilepack::python
