#pragma once

// When runs ended, without the runs themselves.

#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/store/database.h"

namespace jobmeter {

// The latest end of a run before `time`. Throws if there is no such cluster.
std::optional<std::int64_t> latest_end_before(const Database& database, std::int64_t time,
                                              const std::optional<std::string>& cluster);

// From the earliest end, on that cluster if one is given, to just after the latest. In the service
// too, it is of everyone's runs. Empty if there are none.
std::optional<Period> span_of_run_ends(const Database& database,
                                       const std::optional<std::string>& cluster = std::nullopt);

// The earliest end in the period, of a run or of one that an invoice has and that is now forgotten.
std::optional<std::int64_t> first_end_in(const Database& database, Period period);

// The period without its first days, as far as the rest still has `most_runs` runs.
Period latest_days_of(const Database& database, Period period, std::int64_t most_runs);

// Whether a logged run of the cluster ended in the period.
bool has_logged_run(const Database& database, const Cluster& cluster, Period period);

bool has_node_record_before(const Database& database, std::int64_t time);

}  // namespace jobmeter
