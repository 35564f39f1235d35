#include "src/cli/product_sweep.hpp"

#include <array>
#include <string>

namespace tilepack::cli {
namespace {

enum class inputs { any, floats, integers };

struct sweep_row {
  inputs kind;
  const char* fields;
};

constexpr auto input_types = std::to_array<sweep_row>({
    {inputs::floats, "a_type=f32 src.type=f32"},
    {inputs::floats, "a_type=bf16 src.type=bf16"},
    {inputs::integers, "a_type=u8 src.type=s8"},
    {inputs::integers, "a_type=u8 src.type=u8"},
    {inputs::integers, "a_type=s8 src.type=s8"},
    {inputs::integers, "a_type=s8 src.type=u8"},
});

// A form without `m` has its shape at run time, and so every tile shape of its kernels. A small
// fixed shape has a kernel of its own.
constexpr auto product_forms = std::to_array<sweep_row>({
    {inputs::any, "dst.panel_width=32"},
    {inputs::any, "plain_b=true src.order=n_by_k"},
    {inputs::any, "plain_b=true src.order=k_by_n accumulate=true"},
    {inputs::any, "dst.panel_width=16 accumulate=true"},
    {inputs::any, "dst.panel_width=48 dst.tail=narrowed"},
    {inputs::any, "dst.panel_width=64 dst.k_align=64 dst.tail=zero_filled"},
    {inputs::any, "m=1 n=16 k=4"},
    {inputs::any, "m=23 n=23 k=23 dst.panel_width=16 accumulate=true"},
    {inputs::any, "m=32 n=64 k=64 dst.panel_width=32 c_type=bf16 output.bias=f32"},
    {inputs::any, "m=5 n=37 k=19 plain_b=true"},
    {inputs::floats, "dst.panel_width=32 c_type=bf16 output.bias=f32 output.clamp=true"},
    {inputs::floats, "plain_b=true c_type=s8 output.scales=per_column"},
    {inputs::integers,
     "dst.panel_width=32 c_type=u8 output.a_zero_point=true output.b_zero_points=per_column "
     "output.bias=s32 output.fixed_point=per_column output.clamp=true"},
    {inputs::integers,
     "plain_b=true src.order=n_by_k c_type=f32 output.a_zero_point=true "
     "output.b_zero_points=per_tensor output.scales=per_tensor output.bias=f32"},
});

}  // namespace

void for_each_product(double share, const std::function<void(const any_desc&)>& visit) {
  double forms_left = share * product_forms.size();
  for (const sweep_row& form : product_forms) {
    std::string fields = form.fields;
    if (!fields.starts_with("m=")) fields += " m=at_run_time n=at_run_time k=at_run_time";
    for (const sweep_row& types : input_types) {
      if (form.kind != inputs::any && form.kind != types.kind) continue;
      visit(parse_any_desc(fields + " " + types.fields));
    }
    if (--forms_left <= 0) return;
  }
}

}  // namespace tilepack::cli
