#include "reconciler/schedulers/slurm/node_list.h"

#include <fmt/format.h>

#include <map>
#include <stdexcept>

#include "parsers/hosts.h"
#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/model/threads.h"

namespace jobmeter {
namespace {

std::optional<std::int64_t> threads_of_listed_node(std::int64_t cpus, std::int64_t sockets,
                                                   std::int64_t cores_per_socket,
                                                   std::int64_t threads) {
  // Given only `CPUs=`, Slurm calls each CPU a socket, whatever it is.
  if (cpus > 1 && cores_per_socket == 1 && threads == 1) return std::nullopt;
  // A site may have it hand out whole cores, by setting `CPUs=` to their number.
  if (cpus <= sockets * cores_per_socket) return 1;
  return threads <= kMostThreadsPerCore ? std::optional(threads) : std::nullopt;
}

// FORCE:1 lets a job run only where another is suspended.
bool partition_shares_cpus(std::string_view policy) {
  return policy != "NO" && policy != "EXCLUSIVE" && policy != "FORCE:1";
}

std::optional<ListedHost> host_in_sinfo_line(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, "|");
  std::array<std::int64_t, 4> counts{};
  if (fields.size() != counts.size() + 2 || fields.front().empty()) return std::nullopt;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    counts[i] = parse_integer(fields[i + 1]).value_or(-1);
    if (counts[i] < 0 || counts[i] > kMostCores) return std::nullopt;
  }
  const auto [cpus, sockets, cores_per_socket, threads] = counts;
  const bool has_make = std::ranges::count(counts, 0) == 0;
  return ListedHost{valid_utf8(fields.front()), has_make ? cpus : 0,
                    threads_of_listed_node(cpus, sockets, cores_per_socket, threads),
                    partition_shares_cpus(fields.back())};
}

}  // namespace

std::vector<ListedHost> parse_sinfo(std::string_view answer) {
  constexpr std::size_t kShownBytes = 80;
  std::map<std::string, ListedHost> by_name;
  while (!answer.empty()) {
    const std::size_t end = answer.find('\n');
    if (end == answer.npos) throw std::runtime_error("sinfo's answer is cut short");
    const std::string_view line = answer.substr(0, end);
    answer.remove_prefix(end + 1);
    if (line.empty() || line.starts_with("CLUSTER: ")) continue;  // With --clusters.
    const auto host = host_in_sinfo_line(line);
    if (!host) {
      throw std::runtime_error(fmt::format("sinfo gave a line that is not a node's: '{}'",
                                           printable(line.substr(0, kShownBytes))));
    }
    if (host->cpus == 0) continue;  // Slurm does not know it either.
    ListedHost& kept = by_name.try_emplace(host->name, *host).first->second;
    kept.is_oversubscribed = kept.is_oversubscribed || host->is_oversubscribed;
  }
  std::vector<ListedHost> hosts;
  hosts.reserve(by_name.size());
  for (const auto& [name, host] : by_name) hosts.push_back(host);
  return hosts;
}

}  // namespace jobmeter
