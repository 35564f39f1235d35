// The C API's multiplications.
#include <tilepack/tilepack.h>

#include <memory>
#include <tilepack/gemm.hpp>

#include "src/c_api/literals.hpp"
#include "src/c_api/sized_structs.hpp"
#include "src/gemm/call.hpp"

using namespace tilepack;
using namespace tilepack::c_api;
using multiplying::prepared_product;

struct tilepack_multiplication {
  std::shared_ptr<const prepared_product> prepared;
};

namespace {

template <class Desc>
tilepack_status create(const Desc* c_desc, const tilepack_options* opts,
                       tilepack_multiplication** handle) {
  return status_of([&] {
    required(handle, "multiplication") = nullptr;
    const auto desc = read(c_desc, "desc");
    *handle =
        new tilepack_multiplication{multiplying::prepare(desc, read_or_defaults(opts, "options"))};
  });
}

gemm_args read_call(const prepared_product& self, const tilepack_gemm_args* given) {
  const gemm_args args = read(given, "args");
  check_end_given(args.range.m_end, self.valid.m, args.shape.m, "range.m_end");
  check_end_given(args.range.n_end, self.valid.b.desc.n, args.shape.n, "range.n_end");
  check_clamp_given(args.output);
  return args;
}

const prepared_product& opened(const tilepack_multiplication* handle) {
  return *required(handle, "multiplication").prepared;
}

}  // namespace

tilepack_status tilepack_gemm_preferred_layout(int32_t a_type, int32_t b_type,
                                               const tilepack_options* options,
                                               tilepack_packed_layout* layout) {
  return status_of([&] {
    required(layout, "layout") = to_c<tilepack_packed_layout>(
        gemm::preferred_layout(static_cast<data_type>(a_type), static_cast<data_type>(b_type),
                               read_or_defaults(options, "options")));
  });
}

tilepack_status tilepack_gemm_create(const tilepack_gemm_desc* desc,
                                     const tilepack_options* options,
                                     tilepack_multiplication** multiplication) {
  return create(desc, options, multiplication);
}

tilepack_status tilepack_matmul_create(const tilepack_matmul_desc* desc,
                                       const tilepack_options* options,
                                       tilepack_multiplication** multiplication) {
  return create(desc, options, multiplication);
}

void tilepack_multiplication_destroy(tilepack_multiplication* multiplication) {
  delete multiplication;
}

tilepack_status tilepack_multiplication_scratch_bytes(const tilepack_multiplication* multiplication,
                                                      size_t* bytes) {
  return status_of([&] {
    required(bytes, "bytes") = static_cast<size_t>(opened(multiplication).plan.scratch.total_bytes);
  });
}

tilepack_status tilepack_multiplication_sizes(const tilepack_multiplication* multiplication,
                                              const tilepack_gemm_args* args,
                                              tilepack_gemm_sizes* needed) {
  return status_of([&] {
    fill(needed, multiplying::needed_bytes(opened(multiplication), read_or_defaults(args, "args")),
         "needed");
  });
}

tilepack_status tilepack_multiplication_selected_isa(const tilepack_multiplication* multiplication,
                                                     int32_t* level) {
  return status_of([&] {
    const isa selected = opened(multiplication).plan.level;
    required(level, "level") = static_cast<int32_t>(selected);
  });
}

tilepack_status tilepack_multiplication_why_no_better_isa(
    const tilepack_multiplication* multiplication, const char** reason) {
  return status_of(
      [&] { required(reason, "reason") = opened(multiplication).why_no_better_isa.c_str(); });
}

tilepack_status tilepack_multiplication_execute(const tilepack_multiplication* multiplication,
                                                const void* a, const void* b, void* c,
                                                void* scratch) {
  return status_of([&] { multiplying::multiply(opened(multiplication), {a, b}, c, scratch); });
}

tilepack_status tilepack_multiplication_execute_args(const tilepack_multiplication* multiplication,
                                                     const tilepack_gemm_args* args) {
  return status_of([&] {
    const prepared_product& self = opened(multiplication);
    multiplying::multiply(self, read_call(self, args));
  });
}

tilepack_status tilepack_multiplication_execute_checked(
    const tilepack_multiplication* multiplication, const tilepack_gemm_args* args,
    const tilepack_gemm_sizes* available) {
  return status_of([&] {
    const prepared_product& self = opened(multiplication);
    const gemm_args call = read_call(self, args);
    const gemm_sizes sizes = read(available, "available");
    multiplying::multiply(self, call, &sizes);
  });
}
