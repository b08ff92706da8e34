#pragma once

// --from, --to and --month, the same for every command.

#include <optional>
#include <vector>

#include "reconciler/commands/command.h"
#include "reconciler/model/calendar.h"

namespace jobmeter {

std::vector<Option> period_options();

// Nothing if none of the options is given. A side that is left open has no limit. Throws
// UsageError.
std::optional<Period> chosen_period(const Arguments& arguments, const Calendar& calendar);

}  // namespace jobmeter
