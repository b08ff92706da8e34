#pragma once

// Lists of jobs: a table in a wide window, and cards in a narrow one.

#include <cstdint>

#include "reconciler/output/html.h"
#include "reconciler/store/listed_runs.h"
#include "reconciler/web/route.h"

namespace jobmeter {

struct JobRows {
  Html table;  // Empty if there is no row.
  bool has_older = false;
};

// The latest first, after `skip` of them. They are running jobs if the filter says so.
JobRows job_rows(const Request& request, RunFilter filter, std::size_t skip, std::size_t count,
                 bool with_users);

}  // namespace jobmeter
