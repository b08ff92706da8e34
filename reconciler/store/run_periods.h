#pragma once

// When runs ended, without the runs themselves.

#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/store/database.h"

namespace jobmeter {

// The latest end of a run before `time`, not counting the `skipped` latest runs. Throws if there is
// no such cluster.
std::optional<std::int64_t> latest_end_before(const Database& database, std::int64_t time,
                                              const std::optional<std::string>& cluster,
                                              std::int64_t skipped = 0);

// From the earliest end to just after the latest; empty if there are no runs.
std::optional<Period> span_of_run_ends(const Database& database);

// The earliest end in the period, of a run or of one that an invoice has and that is now forgotten.
std::optional<std::int64_t> first_end_in(const Database& database, Period period);

// Whether a logged run of the cluster ended in the period.
bool has_logged_run(const Database& database, const Cluster& cluster, Period period);

bool has_node_record_before(const Database& database, std::int64_t time);

}  // namespace jobmeter
