// The C API's transforms.
#include <tilepack/tilepack.h>

#include <cstdint>
#include <string>
#include <tilepack/transform.hpp>

#include "src/c_api/literals.hpp"
#include "src/c_api/sized_structs.hpp"
#include "src/pack/execute.hpp"

using namespace tilepack;
using namespace tilepack::c_api;

struct tilepack_transform {
  tilepack_transform(const transform_desc& desc, const options& opts)
      : packer(desc, opts),
        prepared(packing::binding::prepared_of(packer)),
        why_no_better_isa(packer.why_no_better_isa()) {}

  tilepack::transform packer;
  const packing::prepared_transform& prepared;
  std::string why_no_better_isa;
};

namespace {

transform_args read_call(const tilepack_transform& self, const tilepack_transform_args* given) {
  const transform_args args = read(given, "args");
  check_end_given(args.window.k_end, self.prepared.valid.desc.k, args.shape.k, "window.k_end");
  check_end_given(args.window.n_end, self.prepared.valid.desc.n, args.shape.n, "window.n_end");
  return args;
}

// The checked call has the words for what is missing, and lets an empty matrix have null buffers.
[[gnu::noinline]] tilepack_status execute_or_explain(const tilepack_transform* transform,
                                                     const void* src, void* dst) {
  return status_of(
      [&] { required(transform, "transform").packer.execute(src, SIZE_MAX, dst, SIZE_MAX); });
}

}  // namespace

tilepack_status tilepack_transform_create(const tilepack_transform_desc* desc,
                                          const tilepack_options* options,
                                          tilepack_transform** transform) {
  return status_of([&] {
    required(transform, "transform") = nullptr;
    *transform = new tilepack_transform{read(desc, "desc"), read_or_defaults(options, "options")};
  });
}

void tilepack_transform_destroy(tilepack_transform* transform) { delete transform; }

tilepack_status tilepack_transform_buffer_bytes(const tilepack_transform* transform,
                                                const tilepack_transform_args* args,
                                                tilepack_transform_bytes* needed) {
  return status_of([&] {
    const tilepack_transform& self = required(transform, "transform");
    fill(needed,
         self.packer.buffer_bytes(args == nullptr ? transform_args{} : read_call(self, args)),
         "needed");
  });
}

tilepack_status tilepack_transform_selected_isa(const tilepack_transform* transform,
                                                int32_t* level) {
  return status_of([&] {
    const tilepack_transform& self = required(transform, "transform");
    required(level, "level") = static_cast<int32_t>(self.packer.selected_isa());
  });
}

tilepack_status tilepack_transform_why_no_better_isa(const tilepack_transform* transform,
                                                     const char** reason) {
  return status_of([&] {
    required(reason, "reason") = required(transform, "transform").why_no_better_isa.c_str();
  });
}

tilepack_status tilepack_transform_execute(const tilepack_transform* transform, const void* src,
                                           void* dst) {
  if (transform == nullptr || !transform->prepared.sizes || src == nullptr || dst == nullptr) {
    return execute_or_explain(transform, src, dst);
  }
  transform->packer.execute(src, dst);
  return TILEPACK_OK;
}

tilepack_status tilepack_transform_execute_args(const tilepack_transform* transform,
                                                const tilepack_transform_args* args) {
  return status_of([&] {
    const tilepack_transform& self = required(transform, "transform");
    packing::execute(self.prepared, read_call(self, args));
  });
}

tilepack_status tilepack_transform_execute_checked(const tilepack_transform* transform,
                                                   const tilepack_transform_args* args,
                                                   const tilepack_transform_bytes* available) {
  return status_of([&] {
    const tilepack_transform& self = required(transform, "transform");
    const transform_args call = read_call(self, args);
    self.packer.execute(call, read(available, "available"));
  });
}
