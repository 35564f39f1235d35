#include "bench/peers/peers.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <tilepack/text.hpp>

namespace tilepack::bench {
namespace {

std::map<std::string, peer (*)(isa)>& installed() {
  static std::map<std::string, peer (*)(isa)> loaders;
  return loaders;
}

}  // namespace

peer_loader::peer_loader(const char* name, peer (*load)(isa)) { installed()[name] = load; }

isa isa_ceiling() {
  const char* name = std::getenv("TILEPACK_MAX_ISA");
  return name && *name != '\0' ? parse_isa(name) : isa::best;
}

std::vector<peer> load_peers() {
  std::vector<peer> peers;
  for (const auto& [name, load] : installed()) {
    try {
      peers.push_back(load(isa_ceiling()));
    } catch (const peer_refusal& refusal) {
      peers.push_back({.version = std::string("is left out: ") + refusal.what()});
    }
    peers.back().name = name;
  }
  return peers;
}

void* find_symbol(const std::string& library, const char* name) {
  void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const symbol = handle ? dlsym(handle, name) : nullptr;
  if (!symbol) throw peer_refusal(dlerror());
  return symbol;
}

}  // namespace tilepack::bench
