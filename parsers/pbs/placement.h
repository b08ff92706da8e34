#pragma once

// Where a job ran (exec_host, exec_vnode) and what it asked for (select, nodes, -L).

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "parsers/hosts.h"

namespace jobmeter {

// One entry per item of n1/0+n1/1, n1/0-3,6, n1/0*8 or n1*8. Hosts may repeat.
std::optional<std::vector<HostCores>> parse_exec_host(std::string_view text);

struct VnodeChunk {
  std::string_view first_vnode;
  std::optional<std::int64_t> cores;
  std::optional<std::int64_t> gpus;
  bool operator==(const VnodeChunk&) const = default;
};

// One entry per chunk of (n1[0]:ncpus=4+n1[1]:ncpus=4:ngpus=1)+(n2:ncpus=8:mem=1gb).
std::optional<std::vector<VnodeChunk>> parse_exec_vnode(std::string_view text);

struct Request {
  std::int64_t chunks = 0;
  std::int64_t cores = 0;
  std::int64_t gpus = 0;
  bool operator==(const Request&) const = default;
};

// The MPI ranks that `mpiprocs` asks for, and their threads in all, by `ompthreads`.
struct Ranks {
  std::int64_t ranks = 0;
  std::int64_t threads = 0;
  bool operator==(const Ranks&) const = default;
};

// The sums over a request such as `select=2:ncpus=8:ngpus=1+...`, `nodes=2:ppn=4:gpus=1+n7` or
// `-L tasks=2:lprocs=4 -L ...`.
std::optional<Request> parse_request(std::string_view text);

// Nothing unless the list names `mpiprocs`. A chunk without `mpiprocs` counts as one rank.
std::optional<Ranks> parse_ranks(std::string_view text);

// Whether a `place` list asks for whole nodes.
bool is_exclusive_place(std::string_view text);

}  // namespace jobmeter
