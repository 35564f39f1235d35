#include <vector>

#include "tests/support/check_sparse.hpp"
#include "tests/support/formula.hpp"
#include "tests/support/only_named.hpp"
#include "tests/support/sparse_buffer.hpp"
#include "tests/support/sparse_elements.hpp"

namespace tilepack::test {
namespace {

// An operand of the output stage, whole and for the range's columns alone.
struct column_operand {
  column_operand(std::size_t bytes, data_type type, const gemm_range& range, dim salt)
      : sparse(bytes), dense(range.n_end - range.n_begin, type) {
    if (bytes == 0) return;
    for (dim n = range.n_begin; n < range.n_end; ++n) {
      dense.share(n - range.n_begin, sparse.as(type), bytes == sizeof(float) ? 0 : n, salt);
    }
  }

  sparse_buffer sparse;
  dense_matrix dense;
};

class sparse_product {
 public:
  sparse_product(const product_case& call, isa ceiling)
      : call_(call),
        desc_(call.desc),
        ceiling_(ceiling),
        range_{call.range.m_begin, or_default(call.range.m_end, desc_.m), call.range.n_begin,
               or_default(call.range.n_end, desc_.n)},
        product_(create_with_shape(call, {ceiling}, args_.shape)),
        sizes_(product_.sizes(args_)) {}

  sparse_verdict check() {
    if (product_.selected_isa() != expected_isa(desc_, ceiling_)) {
      return {"ran as " + to_string(product_.selected_isa())};
    }
    expect_c();
    std::vector<char> scratch(product_.scratch_bytes());
    args_ = {a_.data(), b_.data(), c_.data(), scratch.data(), args_.shape, call_.range};
    args_.output = operands([](column_operand& operand) { return operand.sparse.data(); });
    sparse_verdict verdict = verdict_of_calls(ceiling_, [&] { product_.execute(args_); });
    if (verdict.fault.empty()) verdict.fault = written_.first_fault();
    return verdict;
  }

 private:
  dim rows() const { return range_.m_end - range_.m_begin; }
  dim columns() const { return range_.n_end - range_.n_begin; }

  template <class Array>
  output_operands operands(Array array_of) {
    static constexpr std::int32_t multiplier = 0x5A000000;
    static constexpr std::int32_t shift = 10;
    return only_named(
        desc_, {.a_zero_point = 3,
                .column_sums = reinterpret_cast<const std::int32_t*>(array_of(column_sums_)),
                .b_zero_points = reinterpret_cast<const std::int32_t*>(array_of(b_zero_points_)),
                .bias = array_of(bias_),
                .multipliers = &multiplier,
                .shifts = &shift,
                .scales = reinterpret_cast<const float*>(array_of(scales_))});
  }

  dense_matrix share_a() const {
    dense_matrix a(rows() * desc_.k, desc_.a_type);
    each_element({range_.m_begin, range_.m_end, 0, desc_.k}, [&](position at, dim number) {
      a.share(number, a_.as(desc_.a_type), at.k * or_default(desc_.lda, desc_.k) + at.n);
    });
    return a;
  }

  // The padding of a packed B is zero already.
  dense_matrix share_b() const {
    const call_formula places({call_.b_desc()});
    const packed_formula dense_places({desc_.k, columns(), {desc_.b.type}, {desc_.b.type}});
    dense_matrix b(dense_places.padded_k * columns(), desc_.b.type);
    each_element({0, desc_.k, range_.n_begin, range_.n_end}, [&](position at, dim number) {
      if (call_.plain_b) return b.share(number, b_.as(desc_.b.type), places.plain_offset(at), 1000);
      b.share(dense_places.offset(at.k, at.n - range_.n_begin), b_.as(desc_.b.type),
              places.packed.offset(at.k, at.n), 1000);
    });
    return b;
  }

  void expect_c() {
    const matrix_window owned{range_.m_begin, range_.m_end, range_.n_begin, range_.n_end};
    dense_matrix a = share_a();
    dense_matrix b = share_b();
    dense_matrix c(rows() * columns(), desc_.c_type);
    const auto old_c = [&](dim number) { return element_for(number, desc_.c_type); };
    each_element(owned, [&](position /*at*/, dim number) { c.view().set(number, old_c(number)); });

    gemm_desc dense = desc_;
    dense.m = rows();
    dense.n = columns();
    dense.b = {desc_.b.type};
    dense.lda = dense.ldc = automatic;
    gemm_args args{a.data(), b.data(), c.data()};
    args.output = operands([](column_operand& operand) { return operand.dense.data(); });
    if (call_.plain_b) {
      reference::multiply(as_matmul(dense, {desc_.b.type}), args);
    } else {
      reference::multiply(dense, args);
    }
    each_element(owned, [&](position at, dim number) {
      written_.add(at.k * or_default(desc_.ldc, desc_.n) + at.n, c.view().get(number),
                   old_c(number));
    });
  }

  const product_case& call_;
  const gemm_desc& desc_;
  isa ceiling_;
  gemm_range range_;
  gemm_args args_;
  multiplication product_;
  gemm_sizes sizes_;
  sparse_buffer a_{sizes_.a_bytes};
  sparse_buffer b_{sizes_.b_bytes};
  sparse_buffer c_{sizes_.c_bytes};
  column_operand column_sums_{sizes_.column_sums_bytes, data_type::s32, range_, 2000};
  column_operand b_zero_points_{sizes_.b_zero_points_bytes, data_type::s32, range_, 3000};
  column_operand bias_{sizes_.bias_bytes,
                       desc_.output.bias == bias_type::f32 ? data_type::f32 : data_type::s32,
                       range_, 4000};
  column_operand scales_{sizes_.scales_bytes, data_type::f32, range_, 5000};
  expected_elements written_{"C", c_.as(desc_.c_type), desc_.c_type};
};

}  // namespace

sparse_verdict check_sparse(const product_case& call, isa ceiling) {
  return with_the_case<sparse_product>(call, ceiling);
}

}  // namespace tilepack::test
