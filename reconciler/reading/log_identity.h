#pragma once

// Tells by its content which scheduler wrote a log.

#include <optional>

#include "reconciler/reading/input.h"
#include "reconciler/schedulers/scheduler.h"

namespace jobmeter {

struct IdentifiedLog : LogIdentity {
  const Scheduler* scheduler = nullptr;
};

// By the head of `input`, which is still whole afterwards. Nothing if no scheduler knows it.
std::optional<IdentifiedLog> identify_log(const Schedulers& schedulers, const Source& source,
                                          Input& input);

// The same for a file that may be opened twice, and is searched to its end for the source's
// logged_cluster. Nothing if it cannot be read either: its reader will say why.
std::optional<IdentifiedLog> identify_file(const Schedulers& schedulers, const Source& source);

}  // namespace jobmeter
