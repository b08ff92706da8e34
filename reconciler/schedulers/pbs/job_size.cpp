#include "reconciler/schedulers/pbs/job_size.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "parsers/pbs/placement.h"
#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/model/hosts.h"
#include "reconciler/schedulers/pbs/logged_run.h"

namespace jobmeter {
namespace {

using Chunks = std::vector<VnodeChunk>;

std::optional<std::int64_t> sum_over(const Chunks& chunks,
                                     std::optional<std::int64_t> VnodeChunk::*count) {
  std::optional<std::int64_t> sum;
  for (const VnodeChunk& chunk : chunks) {
    if (chunk.*count) sum = sum.value_or(0) + *(chunk.*count);
  }
  return sum;
}

// In either case.
bool field_mentions(const JobFields& fields, Key key, std::string_view part) {
  const auto same_letter = [](char one, char other) { return (one | 0x20) == (other | 0x20); };
  const std::string_view text = fields[key];
  return std::search(text.begin(), text.end(), part.begin(), part.end(), same_letter) != text.end();
}

// On a Cray, exec_host is the login node, and a vnode is a compute node (elm_11) or one of its NUMA
// nodes (elm_11_0).
std::vector<HostCores> list_cray_nodes(const Chunks& chunks) {
  std::vector<HostCores> hosts;
  for (const VnodeChunk& chunk : chunks) {
    const std::string_view name = chunk.first_vnode;
    const std::string_view stem = name.substr(0, name.rfind('_'));
    const bool is_part = stem != name && parse_integer(stem.substr(stem.rfind('_') + 1));
    hosts.push_back({is_part ? stem : name, chunk.cores.value_or(1)});
  }
  return hosts;
}

// exec_host names the hosts. exec_vnode, chunk for chunk, knows their cores better.
std::vector<HostCores> list_hosts(const JobFields& fields, const Chunks& chunks) {
  if (!chunks.empty() &&
      fields[Key::kSelect].find("vntype=cray_compute") != std::string_view::npos) {
    return list_cray_nodes(chunks);
  }
  const std::string_view exec_host = fields[Key::kExecHost];
  auto hosts = exec_host.empty() ? std::nullopt : parse_exec_host(exec_host);
  if (!hosts && !exec_host.empty() && chunks.empty()) {
    throw BadField(exec_host, "exec_host is not a list of hosts and slots");
  }
  if (!hosts) {
    hosts.emplace();
    for (const VnodeChunk& chunk : chunks) {
      hosts->push_back({chunk.first_vnode.substr(0, chunk.first_vnode.find_first_of("[*/", 1)), 1});
    }
  }
  if (hosts->size() == chunks.size()) {
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      (*hosts)[i].cores = chunks[i].cores.value_or((*hosts)[i].cores);
    }
  }
  return std::move(*hosts);
}

void merge_repeated_hosts(std::vector<HostCores>& hosts) {
  constexpr std::size_t kFewHosts = 16;  // Up to here a search beats the map's allocations.
  std::unordered_map<std::string_view, std::size_t> later_places;
  std::size_t kept = 0;
  for (const HostCores entry : hosts) {
    std::size_t place = 0;
    while (place < std::min(kept, kFewHosts) && hosts[place].host != entry.host) ++place;
    if (place == kFewHosts) place = later_places.try_emplace(entry.host, kept).first->second;
    if (place == kept) hosts[kept++] = {entry.host, 0};
    hosts[place].cores += entry.cores;
    if (kept > kMostNodes) {
      throw BadField(entry.host, fmt::format("the job has more than {} nodes", kMostNodes));
    }
  }
  hosts.resize(kept);
}

std::optional<std::int64_t> requested_count(const JobFields& fields, Key key) {
  const auto count = parse_integer(fields[key]);
  return count >= 0 && count <= kMostCores ? count : std::nullopt;
}

std::optional<Request> requested_chunks(const JobFields& fields) {
  for (const Key key : {Key::kSelect, Key::kTaskRequest, Key::kNodes}) {
    if (const auto request = parse_request(fields[key])) return request;
  }
  return std::nullopt;
}

// Moab's gres=gpus:2. Sites count it for the job, for each node or for each task, so it is certain
// only on one node.
std::optional<std::int64_t> gpus_in_gres(std::string_view gres, const Run& run) {
  gres.remove_prefix(std::min(gres.find("gpu"), gres.size()));
  gres = gres.substr(0, gres.find_first_of("%,"));
  if (run.node_count != 1) return std::nullopt;
  if (gres == "gpu" || gres == "gpus") return 1;
  const auto count = parse_integer(gres.substr(gres.find_last_of(":+") + 1));
  return count >= 0 ? count : std::nullopt;
}

std::optional<std::int64_t> requested_gpus(const JobFields& fields, const Chunks& chunks,
                                           const Run& run) {
  std::optional<std::int64_t> gpus = 0;
  if (field_mentions(fields, Key::kSelect, "gpu") || field_mentions(fields, Key::kNodes, "gpu") ||
      field_mentions(fields, Key::kTaskRequest, "gpu")) {
    const auto request = requested_chunks(fields);
    gpus = request ? std::optional(request->gpus) : std::nullopt;
    if (gpus > 0) return gpus;
  }
  // PBS gives a job only what its chunks have, whatever default the server puts beside them.
  if (!chunks.empty() && !fields[Key::kSelect].empty()) return gpus;
  for (const Key key : {Key::kNgpus, Key::kGpus}) {
    if (const auto count = requested_count(fields, key); count > 0) return count;
  }
  const std::string_view assigned = fields[Key::kExecGpus];
  if (!assigned.empty()) return 1 + std::ranges::count(assigned, '+');
  return field_mentions(fields, Key::kGres, "gpu") ? gpus_in_gres(fields[Key::kGres], run) : gpus;
}

// For the whole job, in a chunk that it asked for, or in a vnode that it got.
bool has_accelerators(const JobFields& fields) {
  constexpr std::string_view kName = "naccelerators=";
  for (const std::string_view list : {fields[Key::kSelect], fields[Key::kExecVnode]}) {
    for (std::size_t at = list.find(kName); at != list.npos; at = list.find(kName, at + 1)) {
      const std::string_view rest = list.substr(at + kName.size());
      if (parse_integer(rest.substr(0, rest.find_first_not_of("0123456789"))) > 0) return true;
    }
  }
  return requested_count(fields, Key::kAccelerators) > 0;
}

// Sites make up this resource themselves, for the whole job or for a chunk.
std::string_view requested_gpu_type(const JobFields& fields) {
  const std::string_view select = fields[Key::kSelect];
  for (const std::string_view name : {"gpu_type", "gpu_model", "gputype"}) {
    const auto whole = std::ranges::find(fields.requested, name, &Resource::name);
    if (whole != fields.requested.end()) return whole->value;
    const std::size_t at = select.find(fmt::format(":{}=", name));
    if (at == select.npos) continue;
    const std::string_view rest = select.substr(at + name.size() + 2);
    return rest.substr(0, rest.find_first_of(":+"));
  }
  return "";
}

// Older Crays log the one core on the login node that started the job, and only the request tells
// what it held. Its nodes are not named.
void allocate_cray_width(const JobFields& fields, Run& run) {
  auto width = requested_count(fields, Key::kCrayWidth);
  if (!width && run.core_count == 1 && fields[Key::kNodes].empty() &&
      fields[Key::kExecVnode].empty()) {
    width = requested_count(fields, Key::kCraySize);
  }
  if (width <= run.core_count) return;
  run.hosts.clear();
  run.core_count =
      *width * std::max<std::int64_t>(requested_count(fields, Key::kCrayDepth).value_or(1), 1);
  if (run.core_count >= kMostCores)
    throw BadField(fields[Key::kUser], fmt::format("the job has {} cores or more", kMostCores));
  // With a count of one, a record from the login node would pass for the whole job's.
  const std::int64_t per_node = requested_count(fields, Key::kCrayPerNode).value_or(0);
  run.node_count.reset();
  if (per_node > 0 && per_node < *width)
    run.node_count = std::min<std::int64_t>((*width + per_node - 1) / per_node, kMostNodes);
}

bool is_exclusive(const JobFields& fields) {
  const auto has_policy = [&](std::string_view policy) {
    return field_mentions(fields, Key::kNodeAccess, policy) ||
           field_mentions(fields, Key::kExtension, policy);
  };
  return is_exclusive_place(fields[Key::kPlace]) || has_policy("singlejob") ||
         has_policy("singletask") || field_mentions(fields, Key::kTaskRequest, "place=node");
}

std::optional<std::int64_t> given_memory_bytes(const JobFields& fields, const Run& run) {
  if (!fields[Key::kRequestedMemory].empty()) return parse_size(fields[Key::kRequestedMemory]);
  if (fields[Key::kMemoryPerCore].empty()) return 0;
  const auto per_core = parse_size(fields[Key::kMemoryPerCore]);
  std::int64_t all = 0;
  if (!per_core || !run.core_count || __builtin_mul_overflow(*per_core, *run.core_count, &all))
    return std::nullopt;
  return all;
}

void allocate_as_requested(const JobFields& fields, Run& run) {
  const auto request = requested_chunks(fields);
  run.node_count = requested_count(fields, Key::kNodeCount);
  if (!run.node_count && request) run.node_count = request->chunks;
  if (run.node_count == 0 || run.node_count > std::int64_t{kMostNodes}) run.node_count.reset();
  // Torque sites set a default ncpus of 1 beside the nodes that a job asks for.
  run.core_count =
      std::max({request ? std::optional(request->cores) : std::nullopt,
                requested_count(fields, Key::kCores), requested_count(fields, Key::kProcs)});
}

}  // namespace

void read_job_size(const JobFields& fields, Run& run) {
  const std::string_view exec_vnode = fields[Key::kExecVnode];
  const Chunks chunks =
      exec_vnode.empty() ? Chunks() : parse_exec_vnode(exec_vnode).value_or(Chunks());
  std::vector<HostCores> hosts = list_hosts(fields, chunks);
  if (hosts.empty()) {
    allocate_as_requested(fields, run);
  } else {
    merge_repeated_hosts(hosts);
    std::int64_t slots = 0;
    for (const HostCores& host : hosts) slots += host.cores;
    run.hosts = format_hosts(hosts);
    run.node_count = static_cast<std::int64_t>(hosts.size());
    run.core_count = sum_over(chunks, &VnodeChunk::cores).value_or(slots);
    if (std::max(slots, *run.core_count) >= kMostCores) {
      throw BadField(hosts[0].host, fmt::format("the job has {} cores or more", kMostCores));
    }
  }
  allocate_cray_width(fields, run);
  run.gpu_count = sum_over(chunks, &VnodeChunk::gpus);
  if (!run.gpu_count) run.gpu_count = requested_gpus(fields, chunks, run);
  // The log does not say whether an accelerator is a GPU.
  if (run.gpu_count == 0 && has_accelerators(fields)) run.gpu_count.reset();
  if (run.gpu_count > kMostCores) run.gpu_count.reset();
  if (run.gpu_count > 0) run.gpu_type = valid_utf8(requested_gpu_type(fields));
  run.memory_bytes = given_memory_bytes(fields, run);
  run.exclusive = is_exclusive(fields);
  if (run.exclusive) run.whole_node_cores = requested_count(fields, Key::kAssignedCores);
  if (const auto ranks = parse_ranks(fields[Key::kSelect])) {
    run.rank_count = ranks->ranks;
    run.thread_count = ranks->threads;
  }
}

}  // namespace jobmeter
