#include "jit/emit/lane_shuffles.hpp"

#include <cstddef>

namespace tilepack::jit {
namespace {

void unpack(assembler& code, bool high, int unit_bytes, const Xbyak::Xmm& result,
            const Xbyak::Xmm& a, const Xbyak::Xmm& b) {
  switch (unit_bytes) {
    case 1:
      return high ? code.vpunpckhbw(result, a, b) : code.vpunpcklbw(result, a, b);
    case 2:
      return high ? code.vpunpckhwd(result, a, b) : code.vpunpcklwd(result, a, b);
    case 4:
      return high ? code.vpunpckhdq(result, a, b) : code.vpunpckldq(result, a, b);
    default:
      return high ? code.vpunpckhqdq(result, a, b) : code.vpunpcklqdq(result, a, b);
  }
}

// Zips two sequences of vectors, a unit from each in turn.
vector_list zip(function& owner, const vector_list& a, const vector_list& b, int unit_bytes,
                int vector_bytes, int wanted) {
  vector_list zipped;
  for (std::size_t i = 0; i < static_cast<std::size_t>(wanted); ++i) {
    unpack(owner.code(), i % 2 == 1, unit_bytes,
           sized(zipped.emplace_back(owner.new_vector()), vector_bytes),
           sized(a[i / 2], vector_bytes), sized(b[i / 2], vector_bytes));
  }
  return zipped;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the rows
vector_list interleave_in_lanes(function& owner, vector_list rows, int element_bytes,
                                int vector_bytes, int wanted) {
  if (rows.size() == 1) return rows;
  const std::size_t half = rows.size() / 2;
  vector_list first;
  vector_list second;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    (i < half ? first : second).emplace_back(std::move(rows[i]));
  }
  const int wanted_of_each = (wanted + 1) / 2;
  const vector_list a =
      interleave_in_lanes(owner, std::move(first), element_bytes, vector_bytes, wanted_of_each);
  const vector_list b =
      interleave_in_lanes(owner, std::move(second), element_bytes, vector_bytes, wanted_of_each);
  return zip(owner, a, b, element_bytes * static_cast<int>(half), vector_bytes, wanted);
}

}  // namespace tilepack::jit
