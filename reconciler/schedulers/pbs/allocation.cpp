#include "reconciler/schedulers/pbs/allocation.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "parsers/pbs/placement.h"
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

// exec_host names the hosts. exec_vnode, chunk for chunk, knows their cores better.
std::vector<HostCores> list_hosts(const JobFields& fields, const Chunks& chunks) {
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

std::optional<std::int64_t> requested_gpus(const JobFields& fields) {
  const auto mentions_gpus = [&](Key key) {
    return fields[key].find("gpus=") != std::string_view::npos;
  };
  std::optional<std::int64_t> gpus = 0;
  if (mentions_gpus(Key::kSelect) || mentions_gpus(Key::kNodes) ||
      mentions_gpus(Key::kTaskRequest)) {
    const auto request = requested_chunks(fields);
    gpus = request ? std::optional(request->gpus) : std::nullopt;
    if (gpus > 0) return gpus;
  }
  for (const Key key : {Key::kNgpus, Key::kGpus}) {
    if (const auto count = requested_count(fields, key); count > 0) return count;
  }
  const std::string_view assigned = fields[Key::kExecGpus];
  return assigned.empty() ? gpus : 1 + std::ranges::count(assigned, '+');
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

void read_allocation(const JobFields& fields, Run& run) {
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
  run.gpu_count = sum_over(chunks, &VnodeChunk::gpus);
  if (!run.gpu_count) run.gpu_count = requested_gpus(fields);
  if (run.gpu_count > kMostCores) run.gpu_count.reset();
  run.exclusive = is_exclusive_place(fields[Key::kPlace]);
}

}  // namespace jobmeter
