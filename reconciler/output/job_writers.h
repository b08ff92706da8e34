#pragma once

#include <iosfwd>
#include <string>

#include "reconciler/output/page_parts.h"

namespace jobmeter {

// For a terminal, with the timeline as sparklines.
void print_job_text(std::ostream& out, const JobPage& page);

// One file, with the timeline as charts.
void print_job_html(std::ostream& out, const JobPage& page, const std::string& title);

}  // namespace jobmeter
