#pragma once

// Takes back what was read from files, and tells beforehand what would be lost by that.

#include <string>
#include <vector>

#include "reconciler/loading/copy_check.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/fact_places.h"

namespace jobmeter {

// Facts that other files have too are read again from those. Days and prices are left pending.
ForgottenFacts forget_files(Database& database, const Schedulers& schedulers,
                            const std::vector<KnownFile>& files);

// For each file that gave facts which neither it nor another file would give again, a sentence that
// says how many and why. It tries it out, and changes nothing.
std::vector<std::string> losses_from_forgetting(Database& database, const Schedulers& schedulers,
                                                const std::vector<KnownFile>& files);

// A warning for each. It advises `forget` only for a file with which nothing would be lost.
void warn_of_differences(Database& database, const Schedulers& schedulers,
                         const std::vector<CopyDifference>& differences);

}  // namespace jobmeter
