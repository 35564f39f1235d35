// The C API's multiplications.
#include <tilepack/tilepack.h>

#include <string>
#include <tilepack/gemm.hpp>

#include "src/c_api/literals.hpp"
#include "src/c_api/sized_structs.hpp"
#include "src/core/numbers.hpp"
#include "src/gemm/buffers.hpp"

using namespace tilepack;
using namespace tilepack::c_api;

struct tilepack_multiplication {
  multiplication multiplier;
  multiplying::valid_product valid;
  std::string why_no_better_isa;
};

namespace {

template <class Multiplier, class Desc>
tilepack_status create(const Desc* c_desc, const tilepack_options* opts,
                       tilepack_multiplication** handle) {
  return status_of([&] {
    required(handle, "multiplication") = nullptr;
    const auto desc = read(c_desc, "desc");
    const Multiplier made(desc, read_or_defaults(opts, "options"));
    *handle =
        new tilepack_multiplication{made, multiplying::validate(desc), made.why_no_better_isa()};
  });
}

// Throws where the trusting C++ call would abort. The checked one will not do, since it refuses a
// C whose rows lie between those of A.
void multiply_or_throw(const tilepack_multiplication& self, const gemm_args& args) {
  const reference::ieee_arithmetic modes;  // The bounds are doubles.
  const gemm_sizes needed = self.multiplier.sizes(args);
  multiplying::check_pointers(args, needed);
  multiplying::check_shifts(args, needed);
  multiplying::check_operands(self.valid, args.output);
  self.multiplier.execute(args);
}

gemm_args read_call(const tilepack_multiplication& self, const tilepack_gemm_args* given) {
  const gemm_args args = read(given, "args");
  check_end_given(args.range.m_end, self.valid.m, args.shape.m, "range.m_end");
  check_end_given(args.range.n_end, self.valid.b.desc.n, args.shape.n, "range.n_end");
  const reference::ieee_arithmetic modes;  // The bounds are doubles.
  check_clamp_given(args.output);
  return args;
}

const tilepack_multiplication& opened(const tilepack_multiplication* handle) {
  return required(handle, "multiplication");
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
  return create<gemm>(desc, options, multiplication);
}

tilepack_status tilepack_matmul_create(const tilepack_matmul_desc* desc,
                                       const tilepack_options* options,
                                       tilepack_multiplication** multiplication) {
  return create<matmul>(desc, options, multiplication);
}

void tilepack_multiplication_destroy(tilepack_multiplication* multiplication) {
  delete multiplication;
}

tilepack_status tilepack_multiplication_scratch_bytes(const tilepack_multiplication* multiplication,
                                                      size_t* bytes) {
  return status_of(
      [&] { required(bytes, "bytes") = opened(multiplication).multiplier.scratch_bytes(); });
}

tilepack_status tilepack_multiplication_sizes(const tilepack_multiplication* multiplication,
                                              const tilepack_gemm_args* args,
                                              tilepack_gemm_sizes* needed) {
  return status_of([&] {
    fill(needed, opened(multiplication).multiplier.sizes(read_or_defaults(args, "args")), "needed");
  });
}

tilepack_status tilepack_multiplication_selected_isa(const tilepack_multiplication* multiplication,
                                                     int32_t* level) {
  return status_of([&] {
    const isa selected = opened(multiplication).multiplier.selected_isa();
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
  return status_of([&] {
    multiplying::check_no_scalar_operands(opened(multiplication).valid);
    multiply_or_throw(*multiplication, {a, b, c, scratch});
  });
}

tilepack_status tilepack_multiplication_execute_args(const tilepack_multiplication* multiplication,
                                                     const tilepack_gemm_args* args) {
  return status_of([&] {
    const tilepack_multiplication& self = opened(multiplication);
    multiply_or_throw(self, read_call(self, args));
  });
}

tilepack_status tilepack_multiplication_execute_checked(
    const tilepack_multiplication* multiplication, const tilepack_gemm_args* args,
    const tilepack_gemm_sizes* available) {
  return status_of([&] {
    const tilepack_multiplication& self = opened(multiplication);
    const gemm_args call = read_call(self, args);
    self.multiplier.execute(call, read(available, "available"));
  });
}
