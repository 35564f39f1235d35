// The rows of the benchmark.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/peers/peers.hpp"
#include "src/cli/measure/entries.hpp"

namespace tilepack::bench {

struct campaign {
  std::vector<shape> shapes;
  std::vector<peer> peers;
  int rounds = 0;
  unsigned seed = 0;

  // If the filter selects `name`, `measure` later enters the contenders and runs their race.
  void add(const std::string& name, const std::function<void(race&)>& measure) const;

  // Calls `enter(name, function)` for each peer that has `job`. A refusal becomes a note.
  template <class Job, class Enter>
  void enter_peers(race& row, Job peer::*job, const Enter& enter) const {
    for (const peer& other : peers) {
      try {
        if (other.*job) enter(other.name, other.*job);
      } catch (const peer_refusal& refusal) {
        row.notes.push_back(other.name + " " + refusal.what());
      }
    }
  }

  // The same for a product, whose result it checks.
  template <class Job>
  void enter_peers(race& row, Job peer::*job, const product_data& data) const {
    enter_peers(row, job, [&](const std::string& name, const Job& make) {
      const work multiply = make(data);
      if (!multiply) return;
      if (!data.is_computed_by(multiply)) throw peer_refusal("gives wrong sums");
      row.contenders.push_back(timed(name, multiply));
    });
  }
};

inline std::string name_of(cache mode) { return mode == cache::warm ? "warm" : "cold"; }

void add_pack_rows(const campaign& run);
void add_thread_rows(const campaign& run);
void add_stage_rows(const campaign& run);
void add_quantize_rows(const campaign& run);
void add_search_rows(const campaign& run);
void add_create_rows(const campaign& run);
void add_product_rows(const campaign& run);
void add_attention_rows(const campaign& run);

// A table over a list of small blocks. Throws if tilepack's bytes are not the reference's.
void print_bytes_written(std::vector<peer> peers);

}  // namespace tilepack::bench
