#include "reconciler/schedulers/slurm/allocation.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/resources.h"
#include "reconciler/schedulers/slurm/job_row.h"

namespace jobmeter {
namespace {

using TresList = std::vector<Resource>;

std::string_view tres_value(const TresList& tres, std::string_view name) {
  const auto found = std::ranges::find(tres, name, &Resource::name);
  return found == tres.end() ? std::string_view() : found->value;
}

// sacct writes 1K for 1,024 of anything, unless it is told --noconvert.
std::optional<std::int64_t> count_in(std::string_view text, std::string_view name) {
  if (text.empty()) return std::nullopt;
  const auto count = parse_slurm_size(text);
  if (count && count->per == 0 && count->bytes <= kMostCores) return count->bytes;
  throw BadRow(
      text, fmt::format("{} is not a count up to {}: '{}'", name, kMostCores, text.substr(0, 40)));
}

// Slurm does not log a job's cores on each node, so they are spread evenly.
void read_node_list(const SlurmRow& row, Run& run) {
  const std::string_view list = row[Field::kNodeList];
  if (list.empty()) return;
  if (list.find_first_of("*+ ") != list.npos) throw BadRow(list, "NodeList is not a list of hosts");
  std::vector<std::string> names;
  try {
    names = expand_hosts(valid_utf8(list));
  } catch (const std::invalid_argument& error) {
    throw BadRow(list, fmt::format("NodeList: {}", error.what()));
  }
  const std::int64_t count = std::ssize(names);
  const std::int64_t cores = run.core_count.value_or(count);
  std::vector<HostCores> hosts;
  hosts.reserve(names.size());
  for (const std::string& name : names)
    hosts.push_back({name, cores / count + (std::ssize(hosts) < cores % count ? 1 : 0)});
  run.hosts = format_hosts(hosts);
  run.node_count = count;
}

// gres/gpu counts the same GPUs as gres/gpu:TYPE, which may come without it.
void read_gpus(const TresList& tres, Run& run) {
  constexpr std::string_view kTyped = "gres/gpu:";
  std::int64_t typed = 0;
  for (const auto& [name, value] : tres) {
    if (!name.starts_with(kTyped)) continue;
    typed += count_in(value, name).value_or(0);
    (run.gpu_type += run.gpu_type.empty() ? "" : ",") += valid_utf8(name.substr(kTyped.size()));
  }
  run.gpu_count = std::min(
      std::max(typed, count_in(tres_value(tres, "gres/gpu"), "gres/gpu").value_or(0)), kMostCores);
}

// Before Slurm 20.11: gpu:2 or gpu:a100:2, among others.
void read_old_gpus(std::string_view list, Run& run) {
  run.gpu_count = 0;
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), entry.size() + 1));
    const auto count = parse_integer(entry.substr(entry.rfind(':') + 1));
    if (entry.starts_with("gpu:") && count > 0 && count <= kMostCores - *run.gpu_count)
      *run.gpu_count += *count;
  }
}

// A request of 0 is for all that the nodes have, however much that is.
std::optional<std::int64_t> memory_held(const SlurmRow& row, const TresList& tres, const Run& run) {
  const std::string_view allocated = tres_value(tres, "mem");
  const auto size = parse_slurm_size(allocated.empty() ? row[Field::kReqMem] : allocated);
  if (!size) return std::nullopt;
  const std::int64_t times =
      size->per == 0 ? 1 : (size->per == 'c' ? run.core_count : run.node_count).value_or(0);
  if (size->bytes == 0 || times == 0 || size->bytes > INT64_MAX / times) return std::nullopt;
  return size->bytes * times;
}

}  // namespace

void read_slurm_allocation(const SlurmRow& row, Run& run) {
  const Field field = row[Field::kAllocTres].empty() ? Field::kReqTres : Field::kAllocTres;
  auto tres = parse_tres(row[field] == "(null)" ? "" : row[field]);
  if (!tres)
    throw BadRow(row[field],
                 fmt::format("{} is not a list of up to {} name=value", name_of(field), kMostTres));
  const auto count = [&](Field column, std::string_view tres_name) {
    const std::string_view text = row[column];
    // 1.10K has lost digits.
    const bool is_exact =
        !text.empty() && (parse_integer(text) || tres_value(*tres, tres_name).empty());
    return is_exact ? count_in(text, name_of(column))
                    : count_in(tres_value(*tres, tres_name), tres_name);
  };
  run.core_count = count(Field::kAllocCpus, "cpu");
  run.node_count = count(Field::kNodes, "node");
  if (run.node_count > static_cast<std::int64_t>(kMostNodes)) {
    throw BadRow(row[Field::kNodes], fmt::format("the job has more than {} nodes", kMostNodes));
  }
  read_node_list(row, run);
  if (!tres->empty()) read_gpus(*tres, run);
  if (row.has(Field::kAllocGres) && run.gpu_count.value_or(0) == 0)
    read_old_gpus(row[Field::kAllocGres], run);
  run.memory_bytes = memory_held(row, *tres, run);
  if (tres->empty()) return;
  // So that 2G and 2048M are one request. The energy that it used is no part of that.
  const std::string bytes = std::to_string(run.memory_bytes.value_or(0));
  std::erase_if(*tres, [](const Resource& one) { return one.name == "energy"; });
  for (Resource& one : *tres) {
    if (one.name == "mem") one.value = bytes;
  }
  run.requested = resource_list(*tres);
}

}  // namespace jobmeter
