#pragma once

// What slurmctld has, as far as it bears on limits.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "reconciler/billing/job_request.h"
#include "reconciler/schedulers/slurm/associations.h"

namespace jobmeter {

struct SlurmQos {
  bool denies_on_limit = false;
  bool has_max_wall = false;
  double usage_factor = 1;
  bool factor_counts_at_start = false;
  SettingValues settings;  // Slurm takes these in place of an association's.
};

struct SlurmPartition {
  std::string qos;
  bool has_default_time = false;
  bool has_max_time = false;
  bool has_gpus = false;
  double cpu_weight = 1;  // In `billing`.
  double gpu_weight = 0;
};

struct PendingJob {
  std::string id;  // "5", or "7_[1-9]" for the tasks of an array.
  std::string reason;
  JobRequest request;

  std::string number() const { return id.substr(0, id.find('_')); }
};

struct Controller {
  std::set<std::string, std::less<>> enforced;  // AccountingStorageEnforce.
  bool counts_usage = false;                    // It has priority/multifactor.
  bool tracks_gpus = false;
  std::int64_t usage_period_s = 0;  // How often the use of running jobs is added.
  std::map<std::string, SlurmQos> qos;
  std::map<std::string, SlurmPartition> partitions;
  std::vector<PendingJob> pending;

  // A plain one if there is none of that name.
  const SlurmQos& qos_named(const std::string& name) const;
  const SlurmQos& qos_of_partition(const std::string& name) const;
};

// `program`, with the option that names the cluster unless that is empty.
std::vector<std::string> on_cluster(const std::string& program, const std::string& cluster);

// These take an empty `cluster` for the local one.
SettingValues read_slurm_config(const SlurmPrograms& programs, const std::string& cluster);
Controller read_controller(const SlurmPrograms& programs, const std::string& cluster);
// With `number`, only that job, or the tasks of that array.
std::vector<PendingJob> read_pending_jobs(const SlurmPrograms& programs, const std::string& cluster,
                                          const std::string& number = "");

}  // namespace jobmeter
