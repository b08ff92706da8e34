#pragma once

// How much a reconcile does at a time. An item is a run, an event, a node record or an odd line.
// No size changes a result.

#include <cstddef>

namespace jobmeter {

struct WorkSizes {
  // A transaction's pages fit into SQLite's cache. If SQLite has to write a page early and that
  // page changes again, the commit reads the whole transaction back to mend its checksums.
  std::size_t items_per_transaction = 20'000;

  std::size_t items_per_batch = items_per_transaction / 40 + 1;
  // A reconcile that is killed reads about this many items again.
  std::size_t items_between_cursors = items_per_transaction * 5 / 2;
  // For estimating and pruning, which write far less for each row.
  std::size_t rows_per_light_transaction = items_per_transaction * 5;
};

// JOBMETER_ITEMS_PER_TRANSACTION in the environment scales them all, so that a test can kill a
// reconcile between two commits of a few hundred jobs. Throws if that is no positive number.
const WorkSizes& work_sizes();

}  // namespace jobmeter
