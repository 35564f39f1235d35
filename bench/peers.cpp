#include "bench/peers.hpp"

#include <cstdlib>
#include <tilepack/text.hpp>

namespace tilepack::bench {

#ifndef TILEPACK_HAS_ONEDNN
peer load_onednn(isa) { return {.name = "oneDNN"}; }
#endif

#ifndef TILEPACK_HAS_LIBXSMM
peer load_libxsmm(isa) { return {.name = "libxsmm"}; }
#endif

std::vector<peer> load_peers() {
  const char* name = std::getenv("TILEPACK_MAX_ISA");
  const isa ceiling = name && *name != '\0' ? parse_isa(name) : isa::best;
  return {load_onednn(ceiling), load_libxsmm(ceiling)};
}

}  // namespace tilepack::bench
