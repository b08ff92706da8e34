#include "reconciler/schedulers/slurm/job_submitter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace jobmeter::selftest {

ScriptWords slurm_script_words() {
  return {.set_nodefile = R"sh(nodefile=$(mktemp); trap 'rm -f "$nodefile"' EXIT
scontrol show hostnames > "$nodefile")sh",
          .launcher = "srun"};
}

FinishedJob SbatchSubmitter::run(std::string_view script, std::chrono::seconds walltime) {
  const std::string output_name = user_.next_output_name();
  const std::vector<std::string>& hosts = submission_.hosts;
  std::vector<std::string> sbatch = {
      "sbatch",
      "--parsable",
      "--job-name=selftest",
      "--no-requeue",
      "--output=" + output_name,
      fmt::format("--time=0:{}", walltime.count()),
      "--ntasks-per-node=1",
      fmt::format("--nodes={}", hosts.empty() ? submission_.nodes : std::ssize(hosts))};
  if (!hosts.empty()) sbatch.push_back(fmt::format("--nodelist={}", fmt::join(hosts, ",")));
  if (submission_.queue) sbatch.push_back("--partition=" + *submission_.queue);
  if (submission_.account) sbatch.push_back("--account=" + *submission_.account);

  const std::string answer = user_.submit(sbatch, script);
  const std::string id = answer.substr(0, answer.find(';'));  // The cluster may follow.
  return user_.wait_for({id, output_name, [&] { return has_ended(id); }, "scancel"});
}

// A squeue that fails for another reason, such as a busy controller, says nothing about the job.
bool SbatchSubmitter::has_ended(const std::string& job_id) const {
  constexpr std::array kEnds = {"COMPLETED",     "FAILED",        "CANCELLED", "TIMEOUT",
                                "NODE_FAIL",     "PREEMPTED",     "BOOT_FAIL", "DEADLINE",
                                "OUT_OF_MEMORY", "Invalid job id"};
  const ProgramResult listed =
      user_.try_run({"squeue", "--noheader", "--states=all", "--format=%T", "--jobs=" + job_id});
  return (listed.status == 0 && listed.output.empty()) ||
         std::ranges::any_of(
             kEnds, [&](const char* end) { return listed.output.find(end) != std::string::npos; });
}

}  // namespace jobmeter::selftest
