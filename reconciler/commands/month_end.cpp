#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <iostream>

#include "reconciler/actions/notices/kinds.h"
#include "reconciler/answers/closing_warnings.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/close.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/notice_settings.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

struct MonthEnd {
  std::string month;
  std::vector<std::string> obstacles;
};

MonthEnd close_if_due(const Arguments& arguments) {
  const std::int64_t day = close_day_in(arguments.config);
  Database database = open_database(arguments, Database::Access::kWrite);
  const Calendar& calendar = database.calendar();
  const std::int64_t now = time_option(arguments, calendar);
  MonthEnd end{month_before(calendar.month(now))};
  const std::string first_day = fmt::format("{}-{:02}", calendar.month(now), day);
  if (end.month <= closed_through(database)) {
    std::cout << end.month << " is closed already.\n";
  } else if (calendar.day(now) < first_day) {
    std::cout << fmt::format("{} stays open until {}.\n", end.month, first_day);
  } else {
    // No --at gets a month closed that is not over.
    end.obstacles =
        obstacles_to_closing(database, end.month, std::min<std::int64_t>(now, std::time(nullptr)));
    if (end.obstacles.empty()) close_and_print(database, end.month, arguments.has("dry-run"));
  }
  return end;
}

int run_month_end(const Arguments& arguments) {
  const bool can_tell = !notice_settings_in(arguments.config).ways().empty();
  const MonthEnd end = close_if_due(arguments);
  if (end.obstacles.empty()) return kExitDone;
  std::ranges::for_each(end.obstacles, warn);
  report_error(end.month + " was not closed");
  if (can_tell) {
    // Whoever runs this wants to hear of it, with notices on health or without.
    send_notices(arguments, [&](Outbox& outbox) {
      offer_obstacles(outbox, read_notice_rules(outbox.database())[NoticeKind::kHealth], end.month,
                      end.obstacles);
    });
  }
  return kExitFailed;
}

}  // namespace

Command month_end_command() {
  return {.name = "month-end",
          .summary = "Close last month if its day has come and nothing warns",
          .details =
              "jobmeter-month-end.timer runs it each day. The day is the config's close-day "
              "(default: 5). If `close` would warn of anything, it closes nothing, tells the "
              "administrators, and exits with status 1.",
          .options = {db_option(), at_option(), {"dry-run", "", "close nothing, and send nothing"}},
          .run = run_month_end};
}

}  // namespace jobmeter
