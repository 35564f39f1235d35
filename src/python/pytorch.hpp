// PyTorch through its two stable C interfaces, so that one wheel serves every release from 2.10 on
// and is built without it.
#pragma once

#include "src/python/array.hpp"

namespace tilepack::python {

// It never imports PyTorch. The other functions need it to have been true once.
bool is_pytorch_tensor(nb::handle object);

array view_tensor(nb::handle tensor, const char* name);
new_array empty_tensor(data_type type, std::span<const dim> shape);
thread_pool pytorch_threads();

}  // namespace tilepack::python
