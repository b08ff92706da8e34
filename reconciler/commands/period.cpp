#include "reconciler/commands/period.h"

#include <fmt/format.h>

namespace jobmeter {
namespace {

std::optional<Period> named_period(const Arguments& arguments, std::string_view option,
                                   const Calendar& calendar) {
  const auto text = arguments.get(option);
  if (!text) return std::nullopt;
  const bool is_month = option == "month";
  const auto period = calendar.period(*text);
  if (!period || (is_month && text->size() != std::string_view("YYYY-MM").size())) {
    throw UsageError(fmt::format("--{} takes {}, not '{}'", option,
                                 is_month ? "YYYY-MM" : "YYYY-MM-DD, YYYY-MM or YYYY", *text));
  }
  return period;
}

}  // namespace

std::vector<Option> period_options() {
  return {{"from", "DATE", "from the start of this day, month or year (YYYY-MM-DD)"},
          {"to", "DATE", "to the end of this day, month or year"},
          {"month", "YYYY-MM", "just this month"}};
}

std::optional<Period> chosen_period(const Arguments& arguments, const Calendar& calendar) {
  constexpr std::int64_t kYear10000 = 253'402'300'800;
  const auto from = named_period(arguments, "from", calendar);
  const auto to = named_period(arguments, "to", calendar);
  const auto month = named_period(arguments, "month", calendar);
  if (!from && !to) return month;
  if (month) throw UsageError("--month does not go with --from or --to");
  const Period period{from ? from->begin : 0, to ? to->end : kYear10000};
  if (period.begin >= period.end) throw UsageError("--to lies before --from");
  return period;
}

}  // namespace jobmeter
