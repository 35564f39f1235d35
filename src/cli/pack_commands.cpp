#include "src/cli/pack_commands.hpp"

#include "src/cli/progress.hpp"
#include "src/cli/timing.hpp"
#include "src/file/write/pack_plan.hpp"
#include "src/file/write/unpack_plan.hpp"

namespace tilepack::cli {
namespace {

void count_jobs(file::model_plan& plan, rewrite_summary& done) {
  for (file::shard_plan& shard : plan.shards) {
    for (file::tensor_job& job : shard.jobs) {
      ++(job.record ? done.made_tensors : done.copied_tensors);
      if (job.record) done.made_from_bytes += job.source_bytes;
      if (plan.way == file::direction::pack && job.converts()) ++done.converted_tensors;
      if (plan.way == file::direction::unpack && job.source.checksum.empty()) {
        done.has_checksums = false;
      }
      done.jobs.push_back(std::move(job));
    }
  }
}

template <typename Planner>
rewrite_summary rewrite(const std::string& verb, const rewrite_arguments& arguments,
                        const Planner& make_plan) {
  rewrite_summary done{verb, arguments.input_path, arguments.writing.output_path,
                       arguments.writing.verify && !arguments.is_dry_run, arguments.is_dry_run};
  done.seconds = seconds_of([&] {
    const file::model_files files(arguments.input_path);
    file::model_plan plan = make_plan(files);
    std::uint64_t data_bytes = 0;
    for (const file::input_file& shard : files.shards) {
      done.input_bytes += shard.size_bytes;
      data_bytes += shard.size_bytes - shard.data_start;
    }
    for (const file::shard_plan& shard : plan.shards)
      done.file_bytes += file_bytes(shard, plan.way);
    if (!arguments.is_dry_run) {
      progress line(verb + "ing", data_bytes);
      done.kernels = write_model(files, plan, arguments.writing,
                                 [&](std::uint64_t bytes) { line.advance(bytes); });
    }
    count_jobs(plan, done);
    for (const file::side_file& each : plan.side_files) done.side_files.push_back(each.name);
    done.left_out = plan.left_out;
  });
  return done;
}

}  // namespace

rewrite_summary run_pack(const pack_arguments& arguments) {
  rewrite_summary done = rewrite("pack", arguments.files, [&](const file::model_files& files) {
    return plan_packing(files, arguments.request);
  });
  done.converted_to = arguments.request.type;
  return done;
}

rewrite_summary run_unpack(const rewrite_arguments& arguments) {
  return rewrite("unpack", arguments, file::plan_unpacking);
}

}  // namespace tilepack::cli
