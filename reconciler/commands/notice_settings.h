#pragma once

// What the commands that send notices share.

#include <functional>

#include "reconciler/actions/notices/outbox.h"
#include "reconciler/commands/command.h"

namespace jobmeter {

// Throws UsageError for a key whose value cannot be right.
NoticeSettings notice_settings_in(const Config& config);

inline constexpr const char* kNoWayToSend =
    "the config has neither mail-from nor notice-hook, so no notice can be sent";

// Sends what `offer` puts into the outbox or, with --dry-run, prints it. False if any failed.
bool send_notices(const Arguments& arguments, const std::function<void(Outbox&)>& offer);

// The day of the month from which `month-end` closes the month before. Throws UsageError.
std::int64_t close_day_in(const Config& config);

}  // namespace jobmeter
