// The tables of `report waste`.
#pragma once

#include <string>

#include "reconciler/analysis/usage_table.h"
#include "reconciler/analysis/waste_finder.h"
#include "reconciler/output/report_table.h"

namespace jobmeter {

// The cluster is shown to people only `with_clusters`.
ReportTable wasteful_runs_report(const WasteFinder& waste, const Currency& currency,
                                 bool with_clusters);

// The rows that have waste, the most costly first.
ReportTable waste_sums_report(const UsageTable& usage, const Currency& currency);

std::string waste_in_words(const WasteSums& sums, const WasteRule& rule, const Currency& currency);

}  // namespace jobmeter
