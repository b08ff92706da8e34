#pragma once

// The parts of a node record on which no figure and no charge depends. `prune` drops them.

#include <algorithm>
#include <array>
#include <string_view>

#include "schema/node_record.h"

namespace jobmeter {

inline constexpr std::array<std::string_view, 17> kDetailFields = {
    "timeline",         "user_usec",       "system_usec",       "cpu_model",    "chassis",
    "cpu_mhz",          "cpu_mhz_source",  "cpu_mhz_busy_usec", "min_mhz",      "base_mhz",
    "limit_mhz",        "throttle_events", "power_limit_w",     "cpus_allowed", "cpus_used",
    "cpus_used_source", "each_gpu"};

inline NodeRecord without_details(NodeRecord record) {
  for_each_optional_field(record, [](std::string_view name, auto& field) {
    if (std::ranges::count(kDetailFields, name) > 0) field = {};
  });
  return record;
}

}  // namespace jobmeter
