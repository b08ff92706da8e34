// What a visitor gets in place of a page.
#include <fmt/format.h>

#include <algorithm>

#include "reconciler/model/wording.h"
#include "reconciler/web/pages/forms.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/pages.h"

namespace jobmeter {
namespace {

// The page's own form takes the database to make. This one has what was asked for, to be mended.
Html form_again(const FailedPage& page) {
  if (page.route == nullptr || page.route->parameters.empty()) return {};
  Html fields;
  for (const std::string& name : page.route->parameters) {
    const bool is_date = name == "from" || name == "to";
    if (name == "format" || name == "table" || (!is_date && !page.query.contains(name))) continue;
    // A field for dates would drop one that is mistyped.
    const auto given = page.query.find(name);
    const bool fits =
        given == page.query.end() || given->second.back().empty() ||
        (given->second.back().size() == 10 && Calendar("UTC").period(given->second.back()));
    std::string label = as_sentence(in_words(name));
    label.pop_back();
    fields += text_field(page.query, name, label, is_date && fits ? "date" : "text");
  }
  const std::string url = way_to_top(page.path) + page.path;
  return fields.empty() ? Html() : filter_form(url, fields, html_link(url, "Start again"));
}

std::pair<const char*, const char*> title_and_advice(int status, const FailedPage& page) {
  if (status == 401) return {"Not signed in", "Open the link that your site gave you."};
  if (status == 404 && page.route != nullptr && page.path.starts_with("/jobs/")) {
    return {"Not found",
            page.caller && page.caller->is_administrator
                ? "A new job appears a minute or two after it starts."
                : "You can see your own jobs, and those of payers that you manage. A new job "
                  "appears a minute or two after it starts."};
  }
  if (status == 404) return {"Not found", "The menu leads to all that you can see."};
  if (status == 422) return {"That is too much", "Choose a shorter period, or add a filter."};
  if (status < 500) return {"That cannot be shown", "Change what you asked for."};
  return {"No answer for now", "Try again in a moment. If it lasts, tell your administrator."};
}

}  // namespace

Response error_page(int status, const std::string& message, const FailedPage& page) {
  const auto [title, advice] = title_and_advice(status, page);
  const Html body = html_header(fmt::format("Error {}", status), title, {}) +
                    empty_state(html_sentence(as_sentence(message)), advice) +
                    (status == 400 || status == 422 || status == 503 ? form_again(page) : Html());
  const std::string place = page.path.substr(0, page.path.find('/', 1));
  return {.status = status, .body = framed(page.path, place, page.caller, title, body).str()};
}

}  // namespace jobmeter
