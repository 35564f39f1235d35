#pragma once

namespace tilepack::test {

// Makes, runs and drops transforms and multiplications of `rounds` shapes, through the public
// interface alone and with a tiny cache. Throws if a result differs from the reference's.
// Returns how many kernels lay where an earlier, different one had run.
int run_workload(int rounds);

}  // namespace tilepack::test
