// A page's parameters, and the forms that set them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/answers/run_overview.h"
#include "reconciler/output/html.h"
#include "reconciler/web/route.h"

namespace jobmeter {

// Those of `names` that the request gives a value.
QueryParameters given_parameters(const Request& request, const std::vector<std::string>& names);

// These throw HttpError.
std::optional<std::string> month_parameter(const Request& request, const std::string& name);
std::optional<std::string> parameter_among(const Request& request, const std::string& name,
                                           const std::vector<std::string>& choices);
void refuse_parameters(const Request& request, const std::vector<std::string>& names,
                       std::string_view with_what);
std::int64_t page_parameter(const Request& request, std::int64_t last_page);
// From `from`, `to` and `month`, as for the commands.
std::optional<Period> period_parameters(const Request& request);
// The end of the latest run that the caller sees, or else now. `under` narrows it to a payer and
// those below it.
std::int64_t latest_end_seen(const Request& request,
                             const std::optional<std::string>& under = std::nullopt);
// Without a period's parameters, the 31 days up to the latest run that the caller sees.
Period period_or_recent_days(const Request& request);

// The filters of a list or a report that are among `names`. On a page, a payer comes with all below
// it.
std::map<std::string, std::string> filter_parameters(const Request& request,
                                                     const std::vector<std::string>& names);

// Fields of a form, filled in from `values`.
Html text_field(const QueryParameters& values, const std::string& name, std::string_view label,
                std::string_view type = "text");
Html hidden_fields(const QueryParameters& values);
// An empty choice is shown as `blank`.
Html choice_field(const QueryParameters& values, const std::string& name, std::string_view label,
                  const std::vector<std::string>& choices, std::string_view blank = "any");
// A field for each filter that is given or could narrow the runs, with the names to choose from.
Html name_fields(const Request& request, const NamesInUse& names);
// `from` and `to`, with the first and last day of `period` unless that side is open.
Html period_fields(std::optional<Period> period, const Calendar& calendar);
Html filter_form(const std::string& url, const Html& fields, const Html& links = {});

}  // namespace jobmeter
