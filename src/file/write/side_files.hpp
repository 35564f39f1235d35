// The files that go with a folder's weights: its index, config, tokenizer and the like.
#pragma once

#include "src/file/model_files.hpp"
#include "src/file/write/plan.hpp"

namespace tilepack::file {

/// Adds them to a plan that has its shards. One file has none.
void plan_side_files(const model_files& files, model_plan& plan);

}  // namespace tilepack::file
