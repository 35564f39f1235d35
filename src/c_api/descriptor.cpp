// The C API's structs as values: their defaults, and a descriptor's text and arithmetic.
#include <tilepack/tilepack.h>

#include <cstring>
#include <string>
#include <tilepack/text.hpp>
#include <tilepack/transform.hpp>

#include "src/c_api/sized_structs.hpp"

using namespace tilepack;
using namespace tilepack::c_api;

namespace {

tilepack_status query_bytes(std::size_t (*query)(const transform_desc&),
                            const tilepack_transform_desc* desc, size_t* bytes) {
  return status_of([&] { required(bytes, "bytes") = query(read(desc, "desc")); });
}

}  // namespace

tilepack_status tilepack_options_init(tilepack_options* options, size_t size) {
  return initialise(options, size, "options");
}
tilepack_status tilepack_transform_desc_init(tilepack_transform_desc* desc, size_t size) {
  return initialise(desc, size, "desc");
}
tilepack_status tilepack_transform_args_init(tilepack_transform_args* args, size_t size) {
  return initialise(args, size, "args");
}
tilepack_status tilepack_transform_bytes_init(tilepack_transform_bytes* bytes, size_t size) {
  return initialise(bytes, size, "bytes");
}
tilepack_status tilepack_gemm_desc_init(tilepack_gemm_desc* desc, size_t size) {
  return initialise(desc, size, "desc");
}
tilepack_status tilepack_matmul_desc_init(tilepack_matmul_desc* desc, size_t size) {
  return initialise(desc, size, "desc");
}
tilepack_status tilepack_gemm_args_init(tilepack_gemm_args* args, size_t size) {
  return initialise(args, size, "args");
}
tilepack_status tilepack_gemm_sizes_init(tilepack_gemm_sizes* sizes, size_t size) {
  return initialise(sizes, size, "sizes");
}

tilepack_status tilepack_transform_desc_parse(const char* text, tilepack_transform_desc* desc) {
  return status_of([&] { fill(desc, parse_transform_desc(&required(text, "text")), "desc"); });
}

tilepack_status tilepack_transform_desc_print(const tilepack_transform_desc* desc, char* text,
                                              size_t capacity, size_t* needed) {
  return status_of([&] {
    const std::string line = to_string(read(desc, "desc"));
    const std::size_t bytes = line.size() + 1;
    if (text == nullptr && capacity != 0) {
      refuse(status::invalid_buffer, "text is null, but capacity is ", capacity);
    }
    if (text != nullptr && capacity < bytes) {
      refuse(status::invalid_buffer, "capacity is ", capacity, ", but the text needs ", bytes,
             " bytes");
    }
    if (text != nullptr) std::memcpy(text, line.c_str(), bytes);
    if (needed != nullptr) *needed = bytes;
  });
}

tilepack_status tilepack_resolve(const tilepack_transform_desc* desc,
                                 tilepack_packed_layout* resolved) {
  return status_of([&] {
    required(resolved, "resolved") = to_c<tilepack_packed_layout>(resolve(read(desc, "desc")));
  });
}

tilepack_status tilepack_with_shape(const tilepack_transform_desc* desc,
                                    const tilepack_run_time_shape* shape,
                                    tilepack_transform_desc* fixed) {
  return status_of([&] {
    const transform_desc open = read(desc, "desc");
    fill(fixed, with_shape(open, from_c<run_time_shape>(required(shape, "shape"), "shape")),
         "fixed");
  });
}

tilepack_status tilepack_inverse(const tilepack_transform_desc* desc,
                                 tilepack_transform_desc* inverse) {
  return status_of([&] { fill(inverse, tilepack::inverse(read(desc, "desc")), "inverse"); });
}

tilepack_status tilepack_element_bits(int32_t type, int32_t* bits) {
  return status_of([&] { required(bits, "bits") = element_bits(static_cast<data_type>(type)); });
}

tilepack_status tilepack_element_offset(const tilepack_transform_desc* desc, int64_t k, int64_t n,
                                        int64_t* offset) {
  return status_of([&] { required(offset, "offset") = element_offset(read(desc, "desc"), k, n); });
}

tilepack_status tilepack_required_bytes(const tilepack_transform_desc* desc, size_t* bytes) {
  return query_bytes(transform::required_bytes, desc, bytes);
}
tilepack_status tilepack_source_bytes(const tilepack_transform_desc* desc, size_t* bytes) {
  return query_bytes(transform::source_bytes, desc, bytes);
}
tilepack_status tilepack_padded_bytes(const tilepack_transform_desc* desc, size_t* bytes) {
  return query_bytes(transform::padded_bytes, desc, bytes);
}
tilepack_status tilepack_column_sums_bytes(const tilepack_transform_desc* desc, size_t* bytes) {
  return query_bytes(transform::column_sums_bytes, desc, bytes);
}
