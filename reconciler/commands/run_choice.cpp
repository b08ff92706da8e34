#include "reconciler/commands/run_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reconciler/answers/slow_nodes.h"
#include "reconciler/charging/priced_runs.h"
#include "reconciler/commands/period.h"
#include "reconciler/model/hosts.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

ChosenRun chosen(const BillableRun& run, const Policy& policy) {
  return {.decided = {.run_key = std::string(run.run_key),
                      .cluster = std::string(run.cluster),
                      .middle_time = run.start_time + (run.end_time - run.start_time) / 2},
          .user = std::string(run.user),
          .end_time = run.end_time,
          .suspect = run.suspect,
          .unsettled = run.unsettled,
          .charge = charge_for(run, policy)};
}

bool in_chosen_cluster(const BillableRun& run, const Arguments& arguments) {
  return !arguments.has("cluster") || arguments.get("cluster") == run.cluster;
}

// Whether `name` is the run's key, its job id or its array's.
bool is_name_of(std::string_view name, const BillableRun& run) {
  std::string job_id(job_id_in(run.run_key));
  if (name.find("[]") != std::string_view::npos) {
    // A task is 305[1], 305_1, or 305-1 in old logs.
    const std::size_t end = job_number(job_id).size();
    const std::size_t index = job_id.find_first_of("[-_");
    if (index < end) job_id.replace(index, end - index, "[]");
  }
  return name == run.run_key || same_but_for_domain(name, job_id);
}

// Those that --node names.
class NamedHosts {
 public:
  explicit NamedHosts(const Arguments& arguments) try {
    for (const std::string& list : arguments.all("node")) {
      for (const std::string& host : expand_hosts(list))
        by_short_name_.emplace(short_host_name(host), host);
    }
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }

  bool has(std::string_view host) const {
    const auto [first, last] = by_short_name_.equal_range(short_host_name(host));
    return std::any_of(first, last,
                       [&](const auto& named) { return same_but_for_domain(named.second, host); });
  }

 private:
  std::multimap<std::string, std::string> by_short_name_;
};

bool was_on(const BillableRun& run, const NamedHosts& hosts) {
  return std::ranges::any_of(hosts_in(run.hosts),
                             [&](const HostCores& node) { return hosts.has(node.host); });
}

std::vector<ChosenRun> each_once(std::vector<ChosenRun> runs) {
  const auto key = [](const ChosenRun& run) { return std::tie(run.end_time, run.decided.run_key); };
  std::ranges::sort(runs, {}, key);
  runs.erase(
      std::unique(runs.begin(), runs.end(),
                  [&](const auto& one, const auto& other) { return key(one) == key(other); }),
      runs.end());
  return runs;
}

}  // namespace

std::vector<ChosenRun> named_runs(const Database& database, const Arguments& arguments) {
  const Policy policy = read_policy(database);
  std::vector<ChosenRun> runs;
  for (const std::string& name : arguments.operands) {
    std::vector<std::string> keys;
    const std::string prefix = name.substr(0, name.find_first_of(".["));
    for_each_run_keyed(database, prefix, [&](const BillableRun& run) {
      if (!is_name_of(name, run) || !in_chosen_cluster(run, arguments)) return;
      runs.push_back(chosen(run, policy));
      keys.emplace_back(run.run_key);
    });
    if (keys.empty()) throw std::runtime_error(fmt::format("there is no run of '{}'", name));
    const bool is_array = name.find("[]") != std::string::npos;
    if (keys.size() > 1 && !is_array && !arguments.has("all-runs")) {
      throw std::runtime_error(fmt::format("'{}' has several runs; give --all-runs, or one of: {}",
                                           name, fmt::join(keys, ", ")));
    }
  }
  return each_once(std::move(runs));
}

std::vector<ChosenRun> runs_on_nodes(const Database& database, const Arguments& arguments) {
  const auto period = chosen_period(arguments, database.calendar());
  if (!period) throw UsageError("--node and --slowed need --month, --from or --to");
  const Policy policy = read_policy(database);
  const NamedHosts hosts(arguments);

  std::vector<ChosenRun> runs;
  if (!arguments.has("slowed")) {
    for_each_run_during(database, *period, policy.has_whole_node_rate(),
                        [&](const BillableRun& run) {
                          if (in_chosen_cluster(run, arguments) && was_on(run, hosts)) {
                            runs.push_back(chosen(run, policy));
                          }
                        });
    return runs;
  }
  for (const SlowedRun& slowed :
       slow_node_report(database, *period, arguments.get("cluster")).slowed) {
    if (arguments.has("node") && !hosts.has(slowed.host)) continue;
    for_each_run_keyed(database, slowed.run_key, [&](const BillableRun& run) {
      if (run.run_key == slowed.run_key) runs.push_back(chosen(run, policy));
    });
  }
  return each_once(std::move(runs));
}

std::vector<ChosenRun> held_runs(const Database& database) {
  const Policy policy = read_policy(database);
  std::vector<ChosenRun> runs;
  for_each_priced_run(
      database, kAllTime, policy, [&](const BillableRun& run, const Charge& charge) {
        if (!charge.terms.is_on_invoice()) return;
        if (charge.terms.status == ChargeStatus::kHeld || charge.terms.awaits_acceptance()) {
          runs.push_back(chosen(run, policy));
        }
      });
  return runs;
}

std::string why_held(const ChosenRun& run) {
  std::vector<const char*> flags;
  if (run.suspect) flags.push_back("suspect");
  if (run.unsettled) flags.push_back("unsettled");
  if (run.charge.terms.awaits_acceptance()) flags.push_back("other_work");
  return fmt::to_string(fmt::join(flags, ","));
}

}  // namespace jobmeter
