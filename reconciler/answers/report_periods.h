#pragma once

// A report's period, set against the logs and against the period before it.

#include <optional>
#include <string>

#include "reconciler/analysis/grouping.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// The part of a period that the logs cover: the days from the first run's end to the last one's.
Period logged_part(const Database& database, Period period);

// Nothing unless the period has both its ends.
std::optional<ReportWindow> window_before(const ReportWindow& window, const Calendar& calendar);

// "In brackets: 2024-02-01 to 2024-02-29. "
std::string explain_brackets(const Database& database, const ReportWindow& before,
                             const std::optional<std::string>& cluster);

// Whether each row has one in the period before to stand beside. A month or a year has, if the
// period is whole months or years.
bool can_compare(const ReportKeys& keys, Period period, const Calendar& calendar);

}  // namespace jobmeter
