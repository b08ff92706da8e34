#pragma once

// Reads files into batches, each from where the last reconcile stopped. It needs no database.

#include <functional>
#include <vector>

#include "reconciler/model/batch.h"
#include "reconciler/model/cluster.h"
#include "reconciler/reading/input.h"
#include "reconciler/reading/record_files.h"
#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

// Leaves the batch empty, and may throw to stop.
using HandOn = std::function<void(Batch&)>;

// The last batch ends its transaction. `opened`, if not null, has the bytes of the only log, which
// cannot be opened by its path.
void read_logs(const std::vector<Source>& logs, Input* opened, const Cluster& cluster,
               const LogFormat& format, const HandOn& hand_on);

// No batch has records from the files of two days.
void read_record_files(const RecordFiles& files, const Cluster& cluster, const LogFormat& format,
                       const HandOn& hand_on);

}  // namespace jobmeter
