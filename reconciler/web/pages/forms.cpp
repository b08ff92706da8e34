#include "reconciler/web/pages/forms.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/listed_runs.h"

namespace jobmeter {
namespace {

std::string last_value(const QueryParameters& values, const std::string& name) {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second.back();
}

Html option_of(const std::string& value, const std::string& chosen, const std::string& text) {
  return html(R"(<option value="{}"{}>{}</option>)", value,
              value == chosen ? html(" selected") : Html(), text);
}

std::optional<Period> period_named_by(const Request& request, const std::string& name) {
  const auto text = request.parameter(name);
  const auto period = text ? request.database().calendar().period(*text) : std::nullopt;
  if (period || !text) return period;
  throw HttpError(400, fmt::format("'{}' takes a date such as 2024-03-31, not '{}'", name, *text));
}

// A few names make a menu. More are offered as one types.
Html name_field(const QueryParameters& values, const std::string& name, std::string_view label,
                std::set<std::string, std::less<>> choices) {
  constexpr std::size_t kLongestMenu = 40;
  constexpr std::size_t kMostOffered = 2000;
  choices.insert({"", last_value(values, name)});
  const bool is_menu = choices.size() <= kLongestMenu;
  if (!is_menu) choices.erase("");
  if (choices.size() > kMostOffered) choices.clear();
  Html options;
  for (const std::string& choice : choices)
    options +=
        option_of(choice, is_menu ? last_value(values, name) : "", choice.empty() ? "any" : choice);
  if (is_menu)
    return html(R"(<label>{}<select name="{}">{}</select></label>)", label, name, options);
  return html(
      R"(<label>{}<input name="{}" value="{}" list="{}-names" autocapitalize="none"></label>)"
      R"(<datalist id="{}-names">{}</datalist>)",
      label, name, last_value(values, name), name, name, options);
}

}  // namespace

QueryParameters given_parameters(const Request& request, const std::vector<std::string>& names) {
  QueryParameters given;
  for (const std::string& name : names) {
    if (const auto value = request.parameter(name)) given[name] = {*value};
  }
  return given;
}

std::optional<std::string> month_parameter(const Request& request, const std::string& name) {
  auto text = request.parameter(name);
  if (!text || (text->size() == 7 && request.database().calendar().period(*text))) return text;
  throw HttpError(400, fmt::format("'{}' takes a month such as 2024-03, not '{}'", name, *text));
}

std::optional<Period> period_parameters(const Request& request) {
  const auto from = period_named_by(request, "from");
  const auto to = period_named_by(request, "to");
  if (const auto month = month_parameter(request, "month")) {
    if (from || to) throw HttpError(400, "'month' does not go with 'from' or 'to'");
    return month_period(request.database().calendar(), *month);
  }
  if (!from && !to) return std::nullopt;
  const Period period{from ? from->begin : 0, to ? to->end : kLatestTime + 1};
  if (period.begin >= period.end) throw HttpError(400, "the period ends before it begins");
  return period;
}

std::int64_t latest_end_seen(const Request& request, const std::optional<std::string>& under) {
  const std::int64_t now = request.now;
  std::int64_t latest = now;
  list_runs(
      request.database(), {"end_time"}, {.under = under, .ended = Period{0, now + 1}, .last = 1},
      [&](const auto& row) { latest = parse_integer(row[0].text.value_or("")).value_or(now); });
  return latest;
}

Period period_or_recent_days(const Request& request) {
  constexpr std::int64_t kRecentDays = 31;
  const Calendar& calendar = request.database().calendar();
  Period period = period_parameters(request).value_or(Period{0, kLatestTime + 1});
  if (period.end > kLatestTime)
    period.end = calendar.day_around(std::max(latest_end_seen(request), period.begin)).end;
  if (request.parameter("from") || request.parameter("month")) return period;
  period.begin = calendar.day_around(period.end - kRecentDays * kDayS + kDayS / 2).begin;
  return period;
}

std::optional<std::string> parameter_among(const Request& request, const std::string& name,
                                           const std::vector<std::string>& choices) {
  auto value = request.parameter(name);
  if (!value || std::ranges::count(choices, *value) > 0) return value;
  throw HttpError(400, fmt::format("'{}' takes one of {}", name, fmt::join(choices, ", ")));
}

void refuse_parameters(const Request& request, const std::vector<std::string>& names,
                       std::string_view with_what) {
  for (const auto& [name, values] : given_parameters(request, names))
    throw HttpError(400, fmt::format("'{}' does not go with {}", name, with_what));
}

std::int64_t page_parameter(const Request& request, std::int64_t last_page) {
  const std::int64_t page = parse_integer(request.parameter("page").value_or("1")).value_or(0);
  if (page >= 1 && page <= last_page) return page;
  throw HttpError(400, fmt::format("'page' takes a number from 1 to {}", last_page));
}

std::map<std::string, std::string> filter_parameters(const Request& request,
                                                     const std::vector<std::string>& names) {
  if (request.parameter("payer")) refuse_parameters(request, {"under"}, "'payer'");
  const std::vector<std::string_view> outcomes = outcome_choices();
  parameter_among(request, "outcome", {outcomes.begin(), outcomes.end()});
  std::map<std::string, std::string> filters;
  for (const auto& [name, values] : given_parameters(request, names))
    filters[name == "payer" ? "under" : name] = values.back();
  return filters;
}

Html hidden_fields(const QueryParameters& values) {
  Html fields;
  for (const auto& [name, given] : values)
    fields += html(R"(<input type="hidden" name="{}" value="{}">)", name, given.back());
  return fields;
}

Html name_fields(const Request& request, const NamesInUse& names) {
  QueryParameters values = given_parameters(request, run_filter_names());
  if (const auto top = values.extract("under")) values["payer"] = top.mapped();
  Html fields;
  for (const auto& [name, label] : {std::pair("user", "User"),
                                    {"payer", "Payer"},
                                    {"account", "Account"},
                                    {"queue", "Queue"},
                                    {"cluster", "Cluster"},
                                    {"group", "Group"},
                                    {"qos", "QOS"},
                                    {"application", "Application"}}) {
    const auto known = names.find(name);
    if (known == names.end()) {
      if (values.contains(name)) fields += text_field(values, name, label);
    } else if (known->second.size() > 1 || values.contains(name)) {
      fields += name_field(values, name, label, known->second);
    }
  }
  return fields;
}

Html text_field(const QueryParameters& values, const std::string& name, std::string_view label,
                std::string_view type) {
  return html(R"(<label>{}<input type="{}" name="{}" value="{}" autocapitalize="none"></label>)",
              label, type, name, last_value(values, name));
}

Html choice_field(const QueryParameters& values, const std::string& name, std::string_view label,
                  const std::vector<std::string>& choices, std::string_view blank) {
  Html options;
  for (const std::string& choice : choices) {
    options += option_of(choice, last_value(values, name),
                         choice.empty()         ? std::string(blank)
                         : choice == kWentWrong ? "anything that went wrong"
                                                : in_words(choice));
  }
  return html(R"(<label>{}<select name="{}">{}</select></label>)", label, name, options);
}

Html period_fields(std::optional<Period> period, const Calendar& calendar) {
  QueryParameters days;
  if (period && period->begin > 0) days["from"] = {calendar.day(period->begin)};
  if (period && period->end <= kLatestTime) days["to"] = {calendar.day(period->end - 1)};
  return text_field(days, "from", "From", "date") + text_field(days, "to", "To", "date");
}

Html filter_form(const std::string& url, const Html& fields, const Html& links) {
  return html("<form class=\"filters\" action=\"{}\">{}<div><button>Show</button>{}</div></form>\n",
              url, fields, links);
}

}  // namespace jobmeter
