// The reader may only throw `failure`. What it accepts is safe to index, and survives rewriting.
#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "src/file/message.hpp"
#include "src/file/safetensors.hpp"
#include "tests/fuzz/require.hpp"

namespace tilepack::fuzz {
namespace {

using file::file_header;
using file::tensor_entry;

std::optional<file_header> try_parse(std::string_view file_start, std::uint64_t file_bytes) {
  try {
    return file::parse_header(file_start, file_bytes);
  } catch (const file::failure& refusal) {
    const std::string message = file::printable(refusal.what());
    require(message == refusal.what(), "a control character in: ", message);
    return std::nullopt;
  }
}

// By division, where the reader multiplies, so that the two cannot overflow alike.
bool shape_fills_bytes(const tensor_entry& tensor) {
  if (std::count(tensor.shape.begin(), tensor.shape.end(), 0U) != 0) return tensor.size_bytes == 0;
  __uint128_t bits = __uint128_t{tensor.size_bytes} * 8;
  for (const std::uint64_t extent : tensor.shape) {
    if (bits % extent != 0) return false;
    bits /= extent;
  }
  return bits == tensor.type.bits;
}

void check_tensors(const file_header& header, std::uint64_t data_bytes) {
  std::set<std::string> names{"__metadata__"};
  std::uint64_t covered = 0;
  for (const tensor_entry& tensor : header.tensors) {
    const std::string name = file::quote(tensor.name);
    require(names.insert(tensor.name).second, name, " is taken");
    require(shape_fills_bytes(tensor), name, " has a shape of another size");
    require(tensor.offset_bytes == covered, name, " does not follow the tensor before it");
    require(tensor.size_bytes <= data_bytes - covered, name, " ends after the file");
    covered += tensor.size_bytes;
  }
  require(covered == data_bytes, "the tensors end before the file");
}

void check_round_trip(const file_header& header, std::uint64_t data_bytes) {
  const std::string written = file::serialize_header(header);
  require(written.size() % file::data_alignment_bytes == 0, "the written data is misaligned");
  const file_header again = file::parse_header(written, written.size() + data_bytes);
  const auto fields = [](const tensor_entry& of) {
    return std::tie(of.name, of.type.name, of.shape, of.offset_bytes, of.size_bytes);
  };
  require(again.metadata == header.metadata, "rewriting changes the metadata");
  require(std::equal(header.tensors.begin(), header.tensors.end(), again.tensors.begin(),
                     again.tensors.end(),
                     [&](const auto& a, const auto& b) { return fields(a) == fields(b); }),
          "rewriting changes the tensors");
}

void check_file(std::string_view file_start, std::uint64_t file_bytes) {
  const std::optional<file_header> header = try_parse(file_start, file_bytes);
  if (!header) return;
  const std::size_t data_start = file::data_start_bytes(file_start, file_bytes);
  require(data_start <= file_bytes, "the data starts after the file");
  check_tensors(*header, file_bytes - data_start);
  check_round_trip(*header, file_bytes - data_start);
}

// Few mutations of a real file keep its lengths right, and none makes it huge. So an input may
// also be the size of the data in decimal, then the JSON.
void check_abridged_file(std::string_view input) {
  std::int64_t data_bytes = 0;
  const char* const begin = input.data();
  const char* const end = begin + input.size();
  const std::from_chars_result number = std::from_chars(begin, end, data_bytes);
  if (number.ec != std::errc{} || data_bytes < 0) return;
  const auto length = static_cast<std::uint64_t>(end - number.ptr);
  std::string file_start(file::length_field_bytes, '\0');
  std::memcpy(file_start.data(), &length, sizeof length);
  file_start.append(number.ptr, end);
  check_file(file_start, file_start.size() + static_cast<std::uint64_t>(data_bytes));
}

}  // namespace
}  // namespace tilepack::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  tilepack::fuzz::check_file(input, size);
  tilepack::fuzz::check_abridged_file(input);
  return 0;
}
