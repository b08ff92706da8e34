#pragma once

// What a job's page is made of, before it becomes text or HTML.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/run_summary.h"
#include "reconciler/analysis/run_timeline.h"
#include "reconciler/output/html.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

// Names one job among those that have had its id.
struct JobAddress {
  std::string id;
  std::string cluster;
  std::int64_t time = 0;  // At which it ran.
};

struct PageTable {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::string footnote;
  std::vector<JobAddress> jobs;  // If its rows are of jobs: one for each.
};

// Its parts are shown in this order, and any may be empty.
struct PageSection {
  std::string job_heading;  // If another job begins here.
  std::string job_owner;    // Then also its user, account and queue.
  Html job_links;           // Beside that heading.
  std::string heading;
  std::vector<SummaryLine> summary;
  std::vector<std::string> advice;
  RunTimeline timeline;
  std::int64_t node_count = 0;
  std::optional<PageTable> programs;
  std::vector<PageTable> tables;
  std::vector<SummaryLine> details;
  std::vector<std::string> notes;
};

using JobPage = std::vector<PageSection>;

}  // namespace jobmeter
