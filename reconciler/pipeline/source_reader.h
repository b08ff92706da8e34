#pragma once

// Reads files into batches, each from where the last reconcile stopped. It needs no database.

#include <functional>
#include <vector>

#include "reconciler/model/batch.h"
#include "reconciler/model/cluster.h"
#include "reconciler/pipeline/input.h"
#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

// The last batch ends its transaction. `hand_on` leaves the batch empty, and may throw to stop.
// `opened`, if not null, has the bytes of the only source, which cannot be opened by its path.
void read_sources(const std::vector<Source>& sources, Input* opened, const Cluster& cluster,
                  const LogFormat& format, const std::function<void(Batch&)>& hand_on);

}  // namespace jobmeter
