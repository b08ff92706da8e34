#pragma once

// Runs as pricing and reports read them.

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/analysis/reported_run.h"
#include "reconciler/billing/billable_run.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Visits the runs that ended in a period. Exclusive ones always come with their recorded nodes.
void for_each_billable_run(const Database& database, Period ended, bool with_recorded_nodes,
                           const std::function<void(const BillableRun&)>& visit);

// Visits the runs that lasted into a period, without their payer and cost.
void for_each_run_during(const Database& database, Period period, bool with_recorded_nodes,
                         const std::function<void(ReportedRun&)>& visit);

// Visits the runs whose key begins with `prefix`.
void for_each_run_keyed(const Database& database, std::string_view prefix,
                        const std::function<void(const BillableRun&)>& visit);

// From the earliest end to just after the latest; empty if there are no runs.
std::optional<Period> span_of_run_ends(const Database& database);

struct RunNames {
  std::set<std::string, std::less<>> users;
  std::set<std::string, std::less<>> groups;
  std::set<std::string, std::less<>> accounts;  // Projects too.
  std::set<std::string, std::less<>> queues;
};
RunNames names_in_runs(const Database& database);

// Whether a logged run of the cluster ended in the period.
bool has_logged_run(const Database& database, const Cluster& cluster, Period period);

// The names, without their folders, of the files that were read for the cluster.
std::vector<std::string> source_names(const Database& database, const Cluster& cluster);

}  // namespace jobmeter
