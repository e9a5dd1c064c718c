// The scripts of examples/, with stand-ins for Slurm and a repository of their own.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/program.hpp"
#include "util/files.hpp"
#include "util/units.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string example(const std::string& name) { return read_file(source_path("examples/" + name), kMiB); }

// Of two nodes, the first leaves its results, and the second does `second`.
Outcome fleet_job(const std::string& second) {
  const Scratch folder;
  folder.write("srun", "#!/bin/bash\nwhile [[ $1 == --* ]]; do shift; done\n\"$@\"\n" + second);
  folder.write("job", example("fleet.sbatch"));
  return shell(folder,
               "chmod +x srun; PATH=.:$PATH GPUMEM=gpumem PATIENCE=8 SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=2 "
               "bash job trace --suite copy --variant tuned --set size=4KiB");
}

TEST(FleetJob, GivesItsVerdictWhenANodeDiesOrHangs) {
  for (const char* second : {"exit 137", "exec sleep 1000"}) {
    const Outcome outcome = fleet_job(second);
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("Expected 2, so 1 wrote nothing")) << outcome.err;
  }
  EXPECT_THAT(example("fleet.sbatch"), HasSubstr("\n#SBATCH --no-kill\n"));
}

class Gate : public ::testing::Test {
 protected:
  Gate() {
    folder.write("gate.sh", example("gate.sh"));
    git("git init -qb main && git commit -q --allow-empty -m start");
  }

  void git(const std::string& commands) {
    const Outcome outcome = shell(
        folder, R"(git() { command git -c user.name=test -c user.email=test@localhost "$@"; }; )" + commands);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  void commit_stride(int stride) {
    folder.write("c.json",
                 fmt::format(R"({{"benchmarks": {{"name": "k", "source": "{}", "grid": 1, "block": 32,
                     "shared_bytes": 4096, "buffers": {{"out": {{"dtype": "u32", "count": 32, "role": "out"}}}},
                     "args": ["out", {}, 0], "variants": {{"kernel": "strided"}}}}}})",
                             source_path("tests/data/own/gates.ptx"), stride));
    git("git add c.json && git commit -qm stride");
  }

  Outcome gate() { return shell(folder, R"(bash gate.sh "$PWD/c.json" gpumem trace)"); }

  Scratch folder;
};

TEST_F(Gate, PassesTheChangeThatAddsTheConfigAndFailsOneThatAddsConflicts) {
  commit_stride(1);
  EXPECT_EQ(gate().status, 0);
  commit_stride(32);
  const Outcome outcome = gate();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("slower"));
}

TEST_F(Gate, DoesNotBlameABranchForWhatMainDidMeanwhile) {
  commit_stride(1);
  git("git switch -qc branch && git commit -q --allow-empty -m harmless && git switch -q main");
  commit_stride(32);
  git("git merge -q --no-edit branch");
  const Outcome outcome = gate();
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST(Workflows, NoneThatAForkCanRewriteAsksForTheGpuRunner) {
  EXPECT_THAT(example("github-actions.yml"), Not(::testing::ContainsRegex("self-hosted|group:")));
  EXPECT_THAT(example("github-actions-gpu.yml"), HasSubstr("\non: pull_request_target\n"));
}

}  // namespace
}  // namespace gpumem::testing
