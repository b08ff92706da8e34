#pragma once

// What the pages have in common: the frame around them, their addresses, and their forms.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reconciler/output/html.h"
#include "reconciler/web/route.h"

namespace jobmeter {

// `place` is the path of the menu's entry that the page belongs to.
Response framed_page(const Request& request, std::string_view place, const std::string& title,
                     const Html& body);

// The output of a command with --format csv, to be saved as `file_name`, which is not a user's
// text.
Response csv_download(const Request& request, CommandCall call, const std::string& file_name);

std::string page_url(const Request& request, std::string_view path,
                     const QueryParameters& query = {});
// The cluster is named only where the database has several.
std::string job_url(const Request& request, std::string_view job_id, std::string_view cluster = "");
std::string payer_url(const Request& request, std::string_view payer,
                      const QueryParameters& query = {});

// An administrator or a manager.
bool sees_other_users(const Request& request);

// Those of `names` that the request gives a value.
QueryParameters given_parameters(const Request& request, const std::vector<std::string>& names);
// These two throw HttpError.
std::optional<std::string> month_parameter(const Request& request, const std::string& name);
// From `from`, `to` and `month`, as for the commands.
std::optional<Period> period_parameters(const Request& request);
// Without those parameters, the 31 days up to the latest run that the caller sees. For an
// administrator, only as many days as have about 200,000 runs, so that the page stays quick.
Period period_or_recent_days(const Request& request);

// In place of a list: that it is empty, and what to do about that.
Html empty_state(const Html& what, const std::string& advice);

// Fields of a form, filled in from `values`.
Html text_field(const QueryParameters& values, const std::string& name, std::string_view label,
                std::string_view type = "text");
Html choice_field(const QueryParameters& values, const std::string& name, std::string_view label,
                  const std::vector<std::string>& choices);
// `from` and `to`, with the first and last day of `period` unless that side is open.
Html period_fields(std::optional<Period> period, const Calendar& calendar);
Html filter_form(const std::string& url, const Html& fields, const Html& links = {});

// "out of memory" of "out_of_memory".
std::string in_words(std::string name);

}  // namespace jobmeter
