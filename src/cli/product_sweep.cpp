#include "src/cli/product_sweep.hpp"

#include <array>
#include <string>

namespace tilepack::cli {
namespace {

enum class inputs { unscaled, floats, integers, scaled };

struct sweep_row {
  inputs kind;
  const char* fields;
};

constexpr auto input_types = std::to_array<sweep_row>({
    {inputs::floats, "a_type=f32 src.type=f32"},
    {inputs::floats, "a_type=bf16 src.type=bf16"},
    {inputs::floats, "a_type=f16 src.type=f16"},
    {inputs::floats, "a_type=f32 src.type=bf16"},
    {inputs::floats, "a_type=f32 src.type=f16"},
    {inputs::scaled, "a_type=bf16 dst.type=s4 dst.scales.k=32"},
    {inputs::scaled, "a_type=f16 dst.type=u8 dst.scales.k=128 dst.scales.zero_points=true"},
    {inputs::scaled, "a_type=bf16 dst.type=f8_e4m3 dst.scales.k=64 dst.scales.type=f32"},
    {inputs::scaled, "a_type=f32 dst.type=f8_e5m2 dst.scales.k=automatic"},
    {inputs::scaled, "quantize_a=true dst.type=s4 dst.scales.k=32"},
    {inputs::scaled, "quantize_a=true dst.type=u4 dst.scales.k=128 dst.scales.zero_points=true"},
    {inputs::scaled, "quantize_a=true dst.type=s8 dst.scales.k=automatic dst.scales.type=bf16"},
    {inputs::scaled, "quantize_a=true dst.type=f4_e2m1 dst.scales.k=32 dst.scales.type=f8_e8m0"},
    {inputs::integers, "a_type=u8 src.type=s8"},
    {inputs::integers, "a_type=u8 src.type=u8"},
    {inputs::integers, "a_type=s8 src.type=s8"},
    {inputs::integers, "a_type=s8 src.type=u8"},
});

// A form without `m` has its shape at run time, and so every tile shape of its kernels. A small
// fixed shape has a kernel of its own.
constexpr auto product_forms = std::to_array<sweep_row>({
    {inputs::unscaled, "dst.panel_width=32"},
    {inputs::scaled, "dst.panel_width=64"},
    {inputs::unscaled, "plain_b=true src.order=n_by_k"},
    {inputs::unscaled, "plain_b=true src.order=k_by_n accumulate=true"},
    {inputs::unscaled, "dst.panel_width=48 dst.tail=narrowed"},
    {inputs::unscaled, "m=1 n=16 k=4"},
    {inputs::unscaled, "m=23 n=23 k=23 dst.panel_width=16 accumulate=true"},
    {inputs::unscaled, "m=32 n=64 k=64 dst.panel_width=32 c_type=bf16 output.bias=f32"},
    {inputs::unscaled, "m=5 n=37 k=19 plain_b=true"},
    {inputs::floats,
     "dst.panel_width=64 c_type=bf16 output.bias=f16 output.activation=gelu_erf "
     "output.second=multiply output.clamp=true"},
    {inputs::scaled,
     "dst.panel_width=16 c_type=f16 output.bias=bf16 output.activation=silu "
     "output.row_scales=true"},
    {inputs::floats, "plain_b=true c_type=s8 output.scales=per_column"},
    {inputs::integers,
     "dst.panel_width=32 c_type=u8 output.a_zero_point=true output.b_zero_points=per_column "
     "output.bias=s32 output.fixed_point=per_column output.clamp=true"},
    {inputs::integers,
     "plain_b=true src.order=n_by_k c_type=f32 output.row_zero_points=true "
     "output.b_zero_points=per_tensor output.scales=per_tensor output.bias=f32"},
});

}  // namespace

void for_each_product(double share, const std::function<void(const any_desc&)>& visit) {
  double forms_left = share * product_forms.size();
  for (const sweep_row& form : product_forms) {
    std::string fields = form.fields;
    if (!fields.starts_with("m=")) fields += " m=at_run_time n=at_run_time k=at_run_time";
    for (const sweep_row& types : input_types) {
      if (form.kind != types.kind &&
          (form.kind != inputs::unscaled || types.kind == inputs::scaled))
        continue;
      visit(parse_any_desc(fields + " " + types.fields));
    }
    if (--forms_left <= 0) return;
  }
}

}  // namespace tilepack::cli
