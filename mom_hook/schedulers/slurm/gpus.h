#pragma once

// Which cards a job has. SLURM_JOB_GPUS gives only their places in Slurm's own list, so that list
// is made again here from the same settings.

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "mom_hook/schedulers/slurm/slurm_conf.h"

namespace jobmeter::node {

struct SlurmNode {
  const SlurmConf& conf;
  std::filesystem::path home;  // Where gres.conf is.
  std::string name;
  std::filesystem::path proc_root;
};

// From the Prolog's SLURM_JOB_GPUS and CUDA_VISIBLE_DEVICES. See gpu_names.h for the names.
std::set<std::string> identify_gpus(const SlurmNode& node, std::string_view places,
                                    std::string_view visible_devices);

}  // namespace jobmeter::node
