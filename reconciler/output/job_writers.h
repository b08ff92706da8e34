#pragma once

#include <iosfwd>
#include <string>

#include "reconciler/output/html.h"
#include "reconciler/output/page_parts.h"

namespace jobmeter {

// For a terminal, with the timeline as sparklines.
void print_job_text(std::ostream& out, const JobPage& page);

// With the timeline as charts: as part of a page, or as one file.
Html html_job(const JobPage& page, const std::string& title);
void print_job_html(std::ostream& out, const JobPage& page, const std::string& title);

}  // namespace jobmeter
