#pragma once

#include <cstdint>

#include "reconciler/figures/tally.h"
#include "reconciler/loading/ingest.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

void print_reconcile_summary(Format format, const IngestResult& read, std::int64_t runs_added,
                             const Tally& tally);

}  // namespace jobmeter
