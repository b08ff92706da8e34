#pragma once

// Tells by its content which scheduler wrote a log.

#include <optional>

#include "reconciler/reading/input.h"
#include "reconciler/schedulers/scheduler.h"

namespace jobmeter {

struct IdentifiedLog : LogIdentity {
  const Scheduler* scheduler = nullptr;
};

// Looks at the head of `input`, and consumes none of it. Nothing if no scheduler knows the format.
std::optional<IdentifiedLog> identify_log(const Schedulers& schedulers, const Source& source,
                                          Input& input);

// The same for a file that may be opened twice, and is searched to its end for the source's
// logged_cluster. Also nothing if the file cannot be read: its reader will say why.
std::optional<IdentifiedLog> identify_file(const Schedulers& schedulers, const Source& source);

}  // namespace jobmeter
