#include "src/file/write/workspace.hpp"

#include <algorithm>
#include <chrono>
#include <tilepack/tilepack.hpp>

#include "src/file/message.hpp"

namespace tilepack::file {
namespace {

const void* start_of(std::span<const std::byte> bytes) {
  return bytes.empty() ? nullptr : bytes.data();
}

}  // namespace

void workspace::run(const transform_desc& desc, const operands& from, buffer& result) {
  const transform kernel(desc, kernel_options);
  const bool unpacks = desc.kind == transform_kind::unpack;
  if (!unpacks) result.clear();
  result.resize(unpacks ? kernel.required_bytes() : kernel.padded_bytes());
  transform_args args{.src = from.src.data(),
                      .dst = result.data(),
                      .scales = start_of(from.scales),
                      .zero_points = start_of(from.zero_points),
                      .indices = start_of(from.indices)};
  const auto start = std::chrono::steady_clock::now();
  kernel.execute(args, transform_bytes{from.src.size(), result.size(), 0, from.scales.size(),
                                       from.zero_points.size(), from.indices.size()});
  kernel_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  lowest_isa = std::min(lowest_isa, kernel.selected_isa());
  if (!verify) return;

  expected.assign(result.size(), std::byte{});
  args.dst = expected.data();
  reference::pack(desc, args);
  const auto wrong = std::mismatch(result.begin(), result.end(), expected.begin()).first;
  if (wrong == result.end()) return;
  fail("the ", kernel.selected_isa(), " kernel differs from the reference at byte ",
       wrong - result.begin(), "; please report this, with: ", desc);
}

void workspace::run_aside(const transform_desc& desc, std::span<const std::byte> from,
                          std::span<std::byte> result) const {
  transform(desc, kernel_options).execute(from.data(), from.size(), result.data(), result.size());
}

}  // namespace tilepack::file
