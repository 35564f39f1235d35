#include "tests/process/usage.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace tilepack::test {
namespace {

constexpr std::string_view slab_name = "/memfd:tilepack";

std::size_t status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    std::size_t kib = 0;
    if (word == field && status >> kib) return kib << 10;
  }
  throw std::runtime_error("/proc/self/status has no " + field);
}

}  // namespace

bool mapping::is_slab() const { return name.starts_with(slab_name); }

std::vector<mapping> mappings() {
  std::vector<mapping> all;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    mapping& each = all.emplace_back();
    char dash = 0;
    std::string skipped;
    std::istringstream(line) >> std::hex >> each.begin >> dash >> each.end >> each.permissions >>
        skipped >> skipped >> skipped >> each.name;
  }
  if (all.empty()) throw std::runtime_error("cannot read /proc/self/maps");
  return all;
}

std::vector<mapping> slabs() {
  std::vector<mapping> found = mappings();
  std::erase_if(found, [](const mapping& each) { return !each.is_slab(); });
  return found;
}

std::vector<int> descriptors() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
  if (!folder) throw std::runtime_error("cannot list /proc/self/fd");
  std::vector<int> open;
  while (const dirent* entry = readdir(folder.get())) {
    if (entry->d_name[0] == '.') continue;
    const int number = std::stoi(entry->d_name);
    if (number != dirfd(folder.get())) open.push_back(number);
  }
  return open;
}

std::vector<int> slab_descriptors() {
  std::vector<int> found = descriptors();
  std::erase_if(found, [](int number) {
    std::array<char, slab_name.size()> target{};
    const std::string link = "/proc/self/fd/" + std::to_string(number);
    return readlink(link.c_str(), target.data(), target.size()) < 0 ||
           std::string_view(target.data(), target.size()) != slab_name;
  });
  return found;
}

bool is_in_page_table(const void* address) {
  std::uint64_t entry = 0;
  const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(address) / 4096;
  std::ifstream table;
  table.rdbuf()->pubsetbuf(nullptr, 0);  // The file only gives whole entries.
  table.exceptions(std::ios::failbit | std::ios::badbit);
  table.open("/proc/self/pagemap", std::ios::binary);
  table.seekg(static_cast<std::streamoff>(page * sizeof entry));
  table.read(reinterpret_cast<char*>(&entry), sizeof entry);
  return entry >> 63 != 0;
}

// RssShmem would leave out pages that were written to a slab and not yet run. A slab that has lost
// its descriptor, as after a fork, counts in full.
std::size_t resident_bytes() {
  std::size_t bytes = status_bytes("RssAnon:");
  for (const mapping& slab : slabs()) bytes += slab.end - slab.begin;
  for (const int number : slab_descriptors()) {
    struct stat file {};
    if (fstat(number, &file) != 0) continue;
    const auto unwritten = static_cast<std::size_t>(file.st_size - file.st_blocks * 512);
    if (unwritten < bytes) bytes -= unwritten;
  }
  return bytes;
}

}  // namespace tilepack::test
