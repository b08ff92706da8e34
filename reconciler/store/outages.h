#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reconciler/billing/decision.h"
#include "reconciler/model/capacity.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct StoredOutage : Outage {
  std::optional<Signature> added;  // Nothing if the scheduler told of it.
};

// Those that reach into `period`, the earliest first.
std::vector<StoredOutage> read_outages(const Database& database, Period period);

std::int64_t add_outage(Database& database, const Outage& outage, const Signature& signature);
void remove_outage(Database& database, std::int64_t id);

// A later word on a host and start replaces the earlier. `source_id` is the exports'.
void note_reported_outages(Database& database, const Cluster& cluster, std::int64_t source_id,
                           const std::vector<Outage>& outages);

}  // namespace jobmeter
