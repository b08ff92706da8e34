#pragma once

// Brings runs and their node records together before either is stored, which saves writing the
// figures twice and reading both back. It is only a short cut: what it passes on unmatched is
// matched later from the database, with the same result.

#include <functional>

#include "reconciler/model/cluster.h"
#include "reconciler/reading/channel.h"
#include "reconciler/reading/source_reader.h"

namespace jobmeter {

// Passes on all of both. A day's node records are taken before the logs get to that day, and wait
// in memory for their runs. Those keep the order of the logs, which is nearly that of the indexes.
void match_early(const std::function<void(const HandOn&)>& read_logs, Channel<Batch>& records,
                 const Cluster& cluster, const HandOn& hand_on);

}  // namespace jobmeter
