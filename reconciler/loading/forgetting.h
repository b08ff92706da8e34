#pragma once

// Takes back what was read from files, and tells beforehand what would be lost by that.

#include <string>
#include <vector>

#include "reconciler/loading/copy_check.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/fact_places.h"

namespace jobmeter {

// Facts that are also in other files are read again from there. Days and prices are left pending.
ForgottenFacts forget_files(Database& database, const Schedulers& schedulers,
                            const std::vector<KnownFile>& files);

// A sentence for each file whose facts could not all be read again, from it or from another file:
// how many would be lost, and why. It forgets the files in a DryRun, so nothing changes.
std::vector<std::string> losses_from_forgetting(Database& database, const Schedulers& schedulers,
                                                const std::vector<KnownFile>& files);

// Warns of each difference. Advises `forget` only for a file that can be forgotten without loss.
void warn_of_differences(Database& database, const Schedulers& schedulers,
                         const std::vector<CopyDifference>& differences);

}  // namespace jobmeter
