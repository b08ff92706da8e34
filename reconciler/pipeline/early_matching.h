#pragma once

// Brings runs and their node records together before either is stored, which saves writing the
// figures twice and reading both back. It is only a short cut: what it passes on unmatched is
// matched later from the database, with the same result.

#include "reconciler/model/cluster.h"
#include "reconciler/pipeline/channel.h"
#include "reconciler/pipeline/source_reader.h"

namespace jobmeter {

// Passes on all of both. A day's node records are taken once the logs have got past that day, so
// about a day's runs wait in memory. The last batch ends its transaction.
void match_early(Channel<Batch>& logs, Channel<Batch>& records, const Cluster& cluster,
                 const HandOn& hand_on);

}  // namespace jobmeter
