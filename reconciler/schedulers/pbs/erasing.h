// Takes people's names out of a record that is kept as an event.
#pragma once

#include <string>
#include <string_view>

#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

// For LogFormat::erased_event().
std::string erased_pbs_event(std::string_view text, const JobErasure& job);

}  // namespace jobmeter
