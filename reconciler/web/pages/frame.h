#pragma once

// What the pages have in common: the frame around them, their addresses, and their downloads.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reconciler/output/html.h"
#include "reconciler/output/page_parts.h"
#include "reconciler/output/report_table.h"
#include "reconciler/web/route.h"

namespace jobmeter {

// `place` is the path of the menu's entry that the page belongs to.
Response framed_page(const Request& request, std::string_view place, const std::string& title,
                     const Html& body);
// The same without a database. Without a caller, it has no menu.
Html framed(const std::string& path, std::string_view place, const std::optional<Caller>& caller,
            const std::string& title, const Html& body, const Html& more_footer = {});

// These are saved as `name`, which gets its ending. The format is CSV or JSON.
Response download(std::string content, Format format, const std::string& name);
Response download(const ReportTable& table, Format format, const std::string& name);
// The output of a command with --format csv.
Response csv_download(const Request& request, CommandCall call, const std::string& name);

std::string way_to_top(const std::string& path);
std::string page_url(const Request& request, std::string_view path,
                     const QueryParameters& query = {});
std::string job_url(const Request& request, const JobAddress& job);
void link_jobs(const Request& request, PageTable& table);
std::string payer_url(const Request& request, std::string_view payer,
                      const QueryParameters& query = {});

// Links to the pages beside this one, and to the section with that id there. Empty for a single
// page.
Html list_pager(const Request& request, std::int64_t page, std::int64_t last_page,
                const std::string& section);

// An administrator or a manager.
bool sees_other_users(const Request& request);

// In place of a list: that it is empty, and what to do about that.
Html empty_state(const Html& what, const std::string& advice);

}  // namespace jobmeter
