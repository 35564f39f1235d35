// The dot products of the vector kernels, and what turns A and B into their operands.
#pragma once

#include "jit/gemm/product_function.hpp"

namespace tilepack::jit {

// A group of B is multiplied in this many parts, one dot product for each.
int parts_of_group(const kernel_plan& plan);

// What is done once to B's groups as they are loaded, for all of their parts.
void prepare_groups(product_function& f, const Xbyak::Xmm& groups);

// `result` may be `groups`.
void part_of_groups(product_function& f, const Xbyak::Xmm& result, const Xbyak::Xmm& groups,
                    int part);

// Whether that part is the groups as they are.
bool part_is_whole(const kernel_plan& plan);

// The same part of a row of A, whose step starts at `a`, in every lane. A partial step may not
// touch the element that follows.
void broadcast_part(product_function& f, const Xbyak::Xmm& result, const Xbyak::RegExp& a, int part,
                    bool is_partial);

// Whether an instruction can take that part of A straight from memory.
bool broadcasts_itself(const kernel_plan& plan);

void dot(product_function& f, const Xbyak::Xmm& sum, const Xbyak::Xmm& b, const Xbyak::Operand& a);

}  // namespace tilepack::jit
