#include "reconciler/schedulers/slurm/controller.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <stdexcept>

#include "parsers/hosts.h"
#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "parsers/typed_text.h"

namespace jobmeter {
namespace {

std::string shown_by_scontrol(const SlurmPrograms& programs, const std::string& cluster,
                              const std::vector<std::string>& words) try {
  std::vector<std::string> argv = on_cluster("scontrol", cluster);
  argv.insert(argv.end(), words.begin(), words.end());
  std::string text = programs.output_of(argv);
  if (!text.ends_with('\n')) throw std::runtime_error("its answer was empty or cut short");
  return text;
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("scontrol: {}", error.what()));
}

SettingValues values_among(const std::vector<std::string_view>& pairs) {
  SettingValues values;
  for (const std::string_view pair : pairs) {
    if (const std::size_t sign = pair.find('='); sign != pair.npos)
      values.emplace(without_outer_spaces(pair.substr(0, sign)),
                     without_outer_spaces(pair.substr(sign + 1)));
  }
  return values;
}

bool list_has(std::string_view list, std::string_view word) {
  return std::ranges::count(split(list, ","), word) > 0;
}

std::map<std::string, SlurmPartition> read_partitions(const SlurmPrograms& programs,
                                                      const std::string& cluster) {
  const std::string text =
      shown_by_scontrol(programs, cluster, {"--all", "--oneliner", "show", "partition"});
  std::map<std::string, SlurmPartition> partitions;
  for (const std::string_view line : split_lines(text)) {
    SettingValues values = values_among(split(line, " "));
    if (values["PartitionName"].empty() || values["State"] == "INACTIVE") continue;
    SlurmPartition& partition = partitions[values["PartitionName"]] = {
        .qos = values["QoS"],
        .has_default_time = parse_slurm_duration_ms(values["DefaultTime"]).has_value(),
        .has_max_time = parse_slurm_duration_ms(values["MaxTime"]).has_value(),
        .has_gpus = values["TRES"].find(kGpuTres) != std::string::npos};
    const std::string list = boost::to_lower_copy(values["TRESBillingWeights"]);
    SettingValues weights = values_among(split(list, ","));
    if (weights.empty()) continue;
    partition.cpu_weight = parse_decimal(weights["cpu"]).value_or(0);
    partition.gpu_weight = parse_decimal(weights[kGpuTres]).value_or(0);
  }
  return partitions;
}

std::map<std::string, SlurmQos> read_qos(const SlurmPrograms& programs) {
  std::map<std::string, SlurmQos> all;
  programs.for_each_row(
      {"sacctmgr", "--parsable2", "show", "qos",
       "format=Name,Flags,MaxWall,UsageFactor,GrpTRESMins,GrpTRES,GrpJobs,GrpSubmitJobs"},
      8, [&](const TableRow& row) {
        SlurmQos& qos = all[std::string(row[0])] = {
            .denies_on_limit = list_has(row[1], "DenyOnLimit"),
            .has_max_wall = !row[2].empty(),
            .usage_factor = parse_decimal(row[3]).value_or(1),
            .factor_counts_at_start = list_has(row[1], "UsageFactorSafe")};
        add_tres_settings(qos.settings, kCapSetting, row[4]);
        add_tres_settings(qos.settings, kAtOnceSetting, row[5]);
        if (!row[6].empty()) qos.settings[kJobsSetting] = row[6];
        if (!row[7].empty()) qos.settings[kSubmitSetting] = row[7];
      });
  return all;
}

void set_pending_size(JobRequest& job, std::string_view tres) {
  for (const auto& [name, value] : parse_tres(tres).value_or(std::vector<Resource>())) {
    job.resources.emplace(name, value);
    const std::int64_t count =
        std::clamp<std::int64_t>(parse_integer(value).value_or(0), 0, kMostCores);
    if (name == "cpu") job.cores = std::max<std::int64_t>(count, 1);
    if (name == "node") job.nodes = std::max<std::int64_t>(count, 1);
    if (name == "mem") job.memory_bytes = parse_slurm_size(value).value_or(SlurmSize()).bytes;
    if (name.starts_with(kGpuTres)) job.gpus = std::max(job.gpus, count);
    if (name.starts_with("gres/gpu:")) job.gpu_type = name.substr(name.find(':') + 1);
  }
  if (!job.resources.empty()) job.resources.try_emplace(kBillingTres, "0");
}

}  // namespace

const SlurmQos& Controller::qos_named(const std::string& name) const {
  static const SlurmQos plain;
  const auto found = qos.find(name);
  return found == qos.end() ? plain : found->second;
}

const SlurmQos& Controller::qos_of_partition(const std::string& name) const {
  const auto found = partitions.find(name);
  return qos_named(found == partitions.end() ? "" : found->second.qos);
}

std::vector<std::string> on_cluster(const std::string& program, const std::string& cluster) {
  std::vector<std::string> argv = {program};
  if (!cluster.empty()) argv.push_back("--clusters=" + cluster);
  return argv;
}

SettingValues read_slurm_config(const SlurmPrograms& programs, const std::string& cluster) {
  const std::string text = shown_by_scontrol(programs, cluster, {"show", "config"});
  SettingValues config = values_among(split_lines(text));
  for (const char* key : {"ClusterName", "AccountingStorageEnforce", "PriorityType"}) {
    if (!config.contains(key))
      throw std::runtime_error(fmt::format("scontrol does not show {}", key));
  }
  return config;
}

Controller read_controller(const SlurmPrograms& programs, const std::string& cluster) {
  SettingValues config = read_slurm_config(programs, cluster);
  Controller controller{
      .counts_usage = config["PriorityType"] == "priority/multifactor",
      .tracks_gpus = list_has(config["AccountingStorageTRES"], kGpuTres),
      .usage_period_s = parse_slurm_duration_ms(config["PriorityCalcPeriod"]).value_or(0) / 1000,
      .qos = read_qos(programs),
      .partitions = read_partitions(programs, cluster),
      .pending = read_pending_jobs(programs, cluster)};
  for (const std::string_view word : split(config["AccountingStorageEnforce"], ","))
    controller.enforced.emplace(word);
  return controller;
}

std::vector<PendingJob> read_pending_jobs(const SlurmPrograms& programs, const std::string& cluster,
                                          const std::string& number) {
  std::vector<std::string> argv = on_cluster("squeue", cluster);
  argv.insert(argv.end(), {"--all", "--noconvert", "--states=PENDING",
                           "--Format=JobArrayID:|,UserName:|,GroupName:|,Account:|,Partition:|,QOS:"
                           "|,TimeLimit:|,tres-alloc:|,Reason:|"});
  if (cluster.empty()) argv.emplace_back("--local");
  if (!number.empty()) argv.push_back("--jobs=" + number);
  std::vector<PendingJob> jobs;
  programs.for_each_row(argv, 10, [&](const TableRow& row) {
    JobRequest job{.user = valid_utf8(row[1]),
                   .group = valid_utf8(row[2]),
                   .account = valid_utf8(row[3]),
                   .queue = valid_utf8(row[4].substr(0, row[4].find(','))),
                   .qos = valid_utf8(row[5]),
                   .walltime_s = parse_slurm_duration_ms(row[6]).value_or(0) / 1000};
    set_pending_size(job, row[7]);
    // An array's "%2" says how many tasks may run at once, and is no part of its id.
    const std::size_t throttle = row[0].find('%');
    jobs.push_back(
        {fmt::format("{}{}", row[0].substr(0, throttle), throttle == row[0].npos ? "" : "]"),
         std::string(row[8]), std::move(job)});
  });
  return jobs;
}

}  // namespace jobmeter
