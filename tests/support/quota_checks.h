#pragma once

// What must hold of whatever a reader of quota reports accepts.

#include <cstdint>
#include <cstdlib>
#include <set>
#include <stdexcept>
#include <tuple>

#include "reconciler/imports/quota_report.h"

namespace jobmeter {

inline void check_readings(const std::vector<Reading>& readings) {
  std::set<std::tuple<std::string, std::string, OwnerKind, std::string>> seen;
  for (const Reading& one : readings) {
    if (one.owner.name.empty() ||
        !seen.emplace(one.item, one.date, one.owner.kind, one.owner.name).second)
      std::abort();
    for (const auto& count : {one.used_bytes, one.quota_bytes, one.files}) {
      if (count && (*count < 0 || *count > kMostBytes)) std::abort();
    }
  }
}

inline void check_quota_reader(std::optional<QuotaRows> (&rows_of)(std::string_view),
                               const std::uint8_t* data, std::size_t size) try {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::optional<QuotaRows> rows = rows_of(text);
  if (!rows) return;
  if (!text.ends_with('\n') && !text.ends_with('\r')) std::abort();
  for (const auto owners : {std::optional<OwnerKind>(), std::optional(OwnerKind::kAccount)}) {
    const QuotaReadings found = readings_of(*rows, {"work", "2024-03-04", owners});
    if (found.rows.readings.empty()) std::abort();
    check_readings(found.rows.readings);
    for (const Reading& one : found.rows.readings) {
      if (one.owner.kind != found.owners) std::abort();
    }
  }
} catch (const std::runtime_error& refusal) {
  if (*refusal.what() == '\0') std::abort();
}

}  // namespace jobmeter
