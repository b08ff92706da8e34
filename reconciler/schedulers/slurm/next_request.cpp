#include "reconciler/schedulers/slurm/next_request.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "parsers/values.h"

namespace jobmeter {
namespace {

// Slurm's memory may go by the CPU, so fewer CPUs have to ask for what the job had.
std::optional<std::string> memory_option(const Run& run, const Wishes& wishes) {
  constexpr std::int64_t kMibPerGib = 1024;
  if (wishes.memory_gib_per_node) return fmt::format("--mem={}G", *wishes.memory_gib_per_node);
  if (!wishes.cores_per_node || run.memory_bytes.value_or(0) <= 0) return std::nullopt;
  const std::int64_t mebibytes = std::max<std::int64_t>(
      (*run.memory_bytes >> 20) / std::max<std::int64_t>(run.node_count.value_or(1), 1), 1);
  return mebibytes % kMibPerGib == 0 ? fmt::format("--mem={}G", mebibytes / kMibPerGib)
                                     : fmt::format("--mem={}M", mebibytes);
}

std::string gpu_option(const Run& run, std::int64_t per_node) {
  const bool is_one_type =
      !run.gpu_type.empty() && std::ranges::all_of(run.gpu_type, [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
      });
  return fmt::format("--gres=gpu:{}{}", is_one_type ? run.gpu_type + ':' : "", per_node);
}

}  // namespace

// The job's record does not tell its ranks from its threads. Work on several nodes, or in steps of
// srun, is taken for ranks.
std::string sbatch_request_for(const Run& run, const Wishes& wishes) {
  std::vector<std::string> options;
  std::string remark;
  const std::int64_t nodes = wishes.nodes.value_or(run.node_count.value_or(1));
  if (wishes.nodes || wishes.cores_per_node) options.push_back(fmt::format("--nodes={}", nodes));
  if (const auto cpus = wishes.cores_per_node; cpus == 1 && nodes == 1) {
    options.emplace_back("--ntasks=1 --cpus-per-task=1");
  } else if (cpus && (nodes > 1 || run.launched_steps > 0)) {
    options.push_back(fmt::format("--ntasks={} --cpus-per-task=1", nodes * *cpus));
    remark = "; if its tasks have threads, raise the CPUs per task and lower the tasks to match";
  } else if (cpus) {
    options.push_back(fmt::format("--ntasks=1 --cpus-per-task={}", *cpus));
    remark = "; for MPI, swap the numbers of tasks and of CPUs per task";
  }
  if (wishes.gpus_per_node > 0) options.push_back(gpu_option(run, *wishes.gpus_per_node));
  const auto memory = memory_option(run, wishes);
  if (memory) options.push_back(*memory);
  if (wishes.walltime_s) options.push_back("--time=" + format_duration(*wishes.walltime_s));
  std::vector<std::string> parts;
  if (!options.empty()) parts.push_back(fmt::format("`{}`", fmt::join(options, " ")));
  // sbatch refuses both together, and the record does not tell which of them the job had.
  if (memory) parts.emplace_back("no `--mem-per-cpu`");
  if (wishes.gpus_per_node == 0) parts.emplace_back("no `--gres=gpu` or `--gpus`");
  return fmt::format("{}{}", fmt::join(parts, " and "), remark);
}

}  // namespace jobmeter
