#include <tilepack/file.h>

#include <memory>
#include <tilepack/file.hpp>
#include <vector>

#include "src/c_api/errors.hpp"
#include "src/c_api/fields.hpp"

using namespace tilepack;
using namespace tilepack::c_api;

struct tilepack_file {
  file::model model;
  std::vector<tilepack_file_tensor> tensors;  // In the order of the model's.
};

namespace {

tilepack_file_tensor c_tensor(const file::tensor& tensor) {
  return {tensor.name.c_str(),
          tensor.dtype.c_str(),
          tensor.shape.data(),
          tensor.shape.size(),
          tensor.data,
          tensor.size_bytes,
          tensor.layout ? 1 : 0,
          static_cast<std::int32_t>(tensor.order),
          tensor.k,
          tensor.n,
          tensor.matrices,
          tensor.matrix_bytes,
          to_c<tilepack_packed_layout>(tensor.layout.value_or(packed_layout{}))};
}

}  // namespace

tilepack_status tilepack_file_open(const char* path, uint32_t flags, tilepack_file** file) {
  return status_of([&] {
    required(file, "file") = nullptr;
    if (flags > TILEPACK_FILE_SKIP_CHECKSUMS) {
      refuse(status::invalid_argument, "flags is ", flags,
             ", but must be 0 or TILEPACK_FILE_SKIP_CHECKSUMS");
    }
    auto opened = std::make_unique<tilepack_file>(
        tilepack_file{file::model(&required(path, "path"), {.verify_checksums = flags == 0}), {}});
    for (const file::tensor& each : opened->model.tensors()) {
      opened->tensors.push_back(c_tensor(each));
    }
    *file = opened.release();
  });
}

void tilepack_file_close(tilepack_file* file) { delete file; }

tilepack_status tilepack_file_tensor_count(const tilepack_file* file, size_t* count) {
  return status_of([&] { required(count, "count") = required(file, "file").tensors.size(); });
}

tilepack_status tilepack_file_tensor_at(const tilepack_file* file, size_t index,
                                        const tilepack_file_tensor** tensor) {
  return status_of([&] {
    const std::size_t count = required(file, "file").tensors.size();
    if (index >= count) {
      refuse(status::invalid_argument, "index is ", index, ", but the file has ", count,
             " tensors");
    }
    required(tensor, "tensor") = &file->tensors[index];
  });
}

tilepack_status tilepack_file_find(const tilepack_file* file, const char* name,
                                   const tilepack_file_tensor** tensor) {
  return status_of([&] {
    const file::model& model = required(file, "file").model;
    const std::ptrdiff_t index = &model.at(&required(name, "name")) - model.tensors().data();
    required(tensor, "tensor") = file->tensors.data() + index;
  });
}
