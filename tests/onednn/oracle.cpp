#include "tests/onednn/oracle.hpp"

#include <map>
#include <oneapi/dnnl/dnnl_ukernel.hpp>
#include <random>

#include <tilepack/transform.hpp>

namespace tilepack::test {
namespace {

using dnnl::memory;

// oneDNN reads and writes up to a block of 16 groups by 64 columns past the data.
constexpr std::size_t slack_bytes = 8192;

byte_vector with_slack(byte_vector buffer) {
  buffer.resize(buffer.size() + slack_bytes, poison);
  return buffer;
}

memory::format_tag blocked_tag(const packed_layout& dst) {
  using tag = memory::format_tag;
  static const std::map<int, std::vector<memory::format_tag>> by_bits{
      {32, {tag::BA16a16b, tag::BA16a32b, tag::BA16a48b, tag::BA16a64b}},
      {16, {tag::BA16a16b2a, tag::BA16a32b2a, tag::BA16a48b2a, tag::BA16a64b2a}},
      {8, {tag::BA16a16b4a, tag::BA16a32b4a, tag::BA16a48b4a, tag::BA16a64b4a}}};
  return by_bits.at(element_bits(dst.type)).at(static_cast<std::size_t>(dst.panel_width / 16 - 1));
}

}  // namespace

dnnl_data_type_t onednn_type(data_type type) {
  static const std::map<data_type, dnnl_data_type_t> types{
      {data_type::f32, dnnl_f32},         {data_type::s32, dnnl_s32},
      {data_type::bf16, dnnl_bf16},       {data_type::f16, dnnl_f16},
      {data_type::s8, dnnl_s8},           {data_type::u8, dnnl_u8},
      {data_type::f8_e4m3, dnnl_f8_e4m3}, {data_type::f8_e5m2, dnnl_f8_e5m2},
      {data_type::f8_e8m0, dnnl_e8m0}};
  return types.at(type);
}

transform_desc panel_desc(data_type type, source_order order, dim k, dim n, dim width, dim gap) {
  transform_desc desc{k, n, {type, order, (order == source_order::k_by_n ? n : k) + gap}, {type}};
  desc.dst.panel_width = width;
  return desc;
}

byte_vector any_bits(const transform_desc& desc) {
  byte_vector src(transform::source_bytes(desc));
  std::mt19937 random(static_cast<unsigned>(src.size()));
  for (std::uint8_t& byte : src) byte = static_cast<std::uint8_t>(random());
  return src;
}

byte_vector normal_numbers(const transform_desc& desc) {
  byte_vector src = any_bits(desc);
  // As a top byte, 0x08 to 0x77 holds neither the least nor the greatest exponent of any type.
  for (std::uint8_t& byte : src)
    byte = static_cast<std::uint8_t>((byte & 0x80) + 0x08 + (byte & 0x7f) % 0x70);
  return src;
}

byte_vector onednn_transform(const transform_desc& desc, const byte_vector& src) {
  using dnnl::ukernel::pack_type;
  const auto type = static_cast<memory::data_type>(onednn_type(desc.src.type));
  dnnl::ukernel::transform pack(
      desc.k, desc.n,
      desc.src.order == source_order::k_by_n ? pack_type::no_trans : pack_type::trans, desc.src.ld,
      desc.dst.panel_width, type, type);
  pack.generate();
  byte_vector dst = with_slack(byte_vector(transform::padded_bytes(desc), poison));
  pack.execute(with_slack(src).data(), dst.data());
  return dst;
}

std::optional<byte_vector> onednn_reorder(const transform_desc& desc, const byte_vector& src) {
  return onednn_reorder(desc, src, static_cast<dnnl_format_tag_t>(blocked_tag(desc.dst)));
}

std::optional<byte_vector> onednn_reorder(const transform_desc& desc, const byte_vector& src,
                                          dnnl_format_tag_t tag) {
  const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  const auto type = static_cast<memory::data_type>(onednn_type(desc.src.type));
  const memory::desc plain(
      {desc.k, desc.n}, type,
      desc.src.order == source_order::k_by_n ? memory::format_tag::ab : memory::format_tag::ba);
  const memory::desc blocked({desc.k, desc.n}, type, static_cast<memory::format_tag>(tag));
  const dnnl::reorder::primitive_desc found(cpu, plain, cpu, blocked, {}, /*allow_empty=*/true);
  if (!found) return std::nullopt;

  byte_vector in = with_slack(src);
  byte_vector out = with_slack(byte_vector(blocked.get_size(), poison));
  memory from(plain, cpu, in.data());
  memory to(blocked, cpu, out.data());
  dnnl::stream stream(cpu);
  dnnl::reorder(found).execute(stream, from, to);
  stream.wait();
  out.resize(blocked.get_size());
  return out;
}

}  // namespace tilepack::test
