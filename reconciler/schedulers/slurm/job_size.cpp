#include "reconciler/schedulers/slurm/job_size.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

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

// GPUs, and the shares of one that shards and MPS are, by their TRES names: gres/gpu:a100.
using GpuCounts = std::map<std::string, std::int64_t, std::less<>>;

std::string_view without_type(std::string_view name) { return name.substr(0, name.find(':')); }

bool is_gpu_or_share(std::string_view name) {
  name = without_type(name);
  return name == kGpuTres || name == "gres/shard" || name == "gres/mps";
}

// A plain count is of the same things as the typed ones, which may come without it.
void add_plain_counts(GpuCounts& counts) {
  GpuCounts typed;
  for (const auto& [name, count] : counts) {
    if (without_type(name) != name) typed[std::string(without_type(name))] += count;
  }
  for (const auto& [name, sum] : typed)
    counts[name] = std::min(std::max(counts[name], sum), kMostCores);
}

// Nothing if the list does not tell how many the whole job had.
std::optional<GpuCounts> gpus_of_gres(std::string_view text, const Run& run) {
  const auto list = parse_gres(text == "(null)" ? "" : text);
  if (!list) return std::nullopt;
  GpuCounts counts;
  GpuCounts for_the_job;  // These come first, and what follows only says how to spread them.
  for (const Gres& gres : *list) {
    const std::string name = fmt::format("gres/{}", gres.name);
    if (!is_gpu_or_share(name) || gres.count == 0) continue;
    if (gres.per == Gres::Per::kJob) ++for_the_job[name];
    if (gres.per != Gres::Per::kJob && for_the_job.contains(name)) continue;
    const std::int64_t times = gres.per == Gres::Per::kJob    ? 1
                               : gres.per == Gres::Per::kNode ? run.node_count.value_or(0)
                                                              : 0;
    if (times == 0 || gres.count > kMostCores / times) return std::nullopt;
    counts[gres.type.empty() ? name : fmt::format("{}:{}", name, gres.type)] += gres.count * times;
  }
  return counts;
}

// Before Slurm 20.11, GPUs that are not kept as a TRES still show as GRES.
std::optional<GpuCounts> gpus_given(const SlurmRow& row, const TresList& tres, const Run& run) {
  GpuCounts counts;
  for (const auto& [name, value] : tres) {
    if (is_gpu_or_share(name)) counts.emplace(name, count_in(value, name).value_or(0));
  }
  bool is_told = !tres.empty();
  for (const Field field : {Field::kAllocGres, Field::kReqGres}) {
    if (!counts.empty() || !row.has(field)) continue;
    auto listed = gpus_of_gres(row[field], run);
    if (!listed) return std::nullopt;
    counts = std::move(*listed);
    is_told = true;
  }
  add_plain_counts(counts);
  return is_told ? std::optional(std::move(counts)) : std::nullopt;
}

// A job that has only shares of GPUs has no GPU, but has their type.
void set_gpus(const GpuCounts& counts, Run& run) {
  const auto whole = counts.find(kGpuTres);
  run.gpu_count = whole == counts.end() ? 0 : whole->second;
  for (const auto& [name, count] : counts) {
    const std::string_view kind = without_type(name);
    if (kind == name || (kind != kGpuTres && run.gpu_count > 0)) continue;
    (run.gpu_type += run.gpu_type.empty() ? "" : ",") += valid_utf8(name.substr(kind.size() + 1));
  }
}

// Some old releases print the bit that means "for each CPU" as part of the megabytes.
std::optional<SlurmSize> memory_in(std::string_view text) {
  constexpr std::int64_t kPerCpuBitBytes = std::int64_t{1} << (31 + 20);
  const auto size = parse_slurm_size(text);
  if (!size || size->per == 0 || size->bytes < kPerCpuBitBytes) return size;
  const bool has_all_digits = text[text.size() - 2] == 'M' && size->bytes < 2 * kPerCpuBitBytes;
  return has_all_digits ? std::optional(SlurmSize{size->bytes - kPerCpuBitBytes, 'c'})
                        : std::nullopt;
}

// A request of 0 is for all that the nodes have, however much that is.
std::optional<std::int64_t> memory_given(const SlurmRow& row, const TresList& tres,
                                         const Run& run) {
  const std::string_view allocated = tres_value(tres, "mem");
  const auto size = memory_in(allocated.empty() ? row[Field::kReqMem] : allocated);
  if (!size) return std::nullopt;
  const std::int64_t times =
      size->per == 0 ? 1 : (size->per == 'c' ? run.core_count : run.node_count).value_or(0);
  if (size->bytes == 0 || times == 0 || size->bytes > INT64_MAX / times) return std::nullopt;
  return size->bytes * times;
}

// Slurm 26.05 logs what the parts of a heterogeneous job are given without `billing`, which a rate
// would take for 0.
void add_billing_asked_for(const SlurmRow& row, TresList& tres) {
  if (row[Field::kJobId].find('+') == std::string_view::npos ||
      !tres_value(tres, "billing").empty())
    return;
  const TresList asked = parse_tres(row[Field::kReqTres]).value_or(TresList());
  if (const std::string_view billing = tres_value(asked, "billing"); !billing.empty())
    tres.push_back({"billing", billing});
}

}  // namespace

void read_slurm_job_size(const SlurmRow& row, Run& run) {
  const Field field = row[Field::kAllocTres].empty() ? Field::kReqTres : Field::kAllocTres;
  auto tres = parse_tres(row[field] == "(null)" ? "" : row[field]);
  if (!tres)
    throw BadRow(row[field],
                 fmt::format("{} is not a list of up to {} name=value", name_of(field), kMostTres));
  add_billing_asked_for(row, *tres);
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
  run.memory_bytes = memory_given(row, *tres, run);
  std::vector<std::pair<std::string, std::string>> gpu_texts;  // For `tres` to point into.
  if (const auto gpus = gpus_given(row, *tres, run)) {
    set_gpus(*gpus, run);
    for (const auto& [name, held] : *gpus) gpu_texts.emplace_back(name, std::to_string(held));
    for (const auto& [name, held] : gpu_texts) tres->push_back({name, held});
  }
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
