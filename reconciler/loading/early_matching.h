#pragma once

// Brings runs and their node records together before either is stored, so that the figures are
// written once and nothing is read back. A first load takes half the time this way.
//
// The invariant: once the pending jobs are derived, the database is the same as if no match had
// been made early. Three rules keep it.
// 1. An early match is a guess that the run and these records are all there is of the job. Only
//    plain_match() makes one, and it gives what match_records() would give for just those.
// 2. FactWriter marks the job as pending whenever the guess is wrong: the database has another run,
//    an event or a record of the job, or one of these facts was stored already. A fact that comes
//    later marks the job in its turn. derive_jobs() then starts afresh from all the job's facts.
// 3. Every fact is passed on exactly once, matched or not, and a file's cursor only after the last
//    of its records. So a kill loses nothing that was waiting.
// tests/reconciler/loading/early_matching_test.cpp and test_node_record_loads.py check it.

#include <functional>

#include "reconciler/model/cluster.h"
#include "reconciler/reading/channel.h"
#include "reconciler/reading/source_reader.h"

namespace jobmeter {

// Passes on all runs and all records. A day's node records are taken before the logs get to that
// day, and wait in memory for their runs. The runs keep the order of the logs, which is nearly that
// of the indexes.
void match_early(const std::function<void(const HandOn&)>& read_logs, Channel<Batch>& records,
                 const Cluster& cluster, const HandOn& hand_on);

}  // namespace jobmeter
