#pragma once

// What takes cores from the jobs in the queue: reservations and outages.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/model/calendar.h"

namespace jobmeter {

// A stretch of time in which a reservation stayed the same.
struct Reservation {
  std::string cluster;
  std::string id;     // What a later word of the scheduler's replaces it by.
  std::string name;   // As its jobs have it.
  Period time;        // Its end is the planned one, while it lasts.
  std::string hosts;  // As expand_hosts() takes them.
  std::optional<std::int64_t> node_count;
  std::optional<std::int64_t> core_count;
  std::vector<std::string> accounts;  // Several pay equal shares.
  std::string user;                   // Its owner, where the scheduler names one.
  std::string group;                  // The owner's.
  bool is_maintenance = false;
  std::int64_t source_id = 0;

  bool has_payer() const { return !is_maintenance && !(accounts.empty() && user.empty()); }
  bool operator==(const Reservation&) const = default;
};

struct Outage {
  std::int64_t id = 0;
  std::string cluster;  // Empty for all.
  std::string hosts;    // As expand_hosts() takes them. Empty for all.
  std::int64_t begin_time = 0;
  std::optional<std::int64_t> end_time;    // Nothing while it lasts.
  std::optional<std::int64_t> core_count;  // Of all its hosts, if the scheduler says.
  std::string reason;

  Period time() const { return {begin_time, end_time.value_or(INT64_MAX)}; }
};

}  // namespace jobmeter
