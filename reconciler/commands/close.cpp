#include "reconciler/commands/close.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <iostream>

#include "reconciler/answers/closing_warnings.h"
#include "reconciler/charging/closing.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/confirmation.h"
#include "reconciler/loading/derive.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_periods.h"

namespace jobmeter {
namespace {

// Closing cannot be undone, so a mistyped year must not close the decades to come.
void refuse_future(const Database& database, const std::string& month, std::int64_t now) {
  const std::int64_t latest = std::max(now, span_of_run_ends(database).value_or(Period()).end - 1);
  if (month > database.calendar().month(latest)) throw std::runtime_error(month + " has not begun");
}

bool is_on_a_terminal() { return isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0; }

bool fails_unasked(const ClosingWarnings& warnings, const Arguments& arguments) {
  if (arguments.has("strict")) return !warnings.empty();
  return !warnings.missing_input.empty() && !arguments.has("yes") && !is_on_a_terminal();
}

bool closes_despite_warnings(const Arguments& arguments) {
  if (arguments.has("yes") || !is_on_a_terminal()) return true;
  return user_confirms("Closing cannot be undone. Close all the same?");
}

void print_totals(const Database& database, const std::string& after, const std::string& through,
                  std::string_view state) {
  const Currency currency = stored_currency(database).value_or(Currency());
  for (const std::string& month : invoiced_months(database)) {
    if (month <= after || month > through) continue;
    const std::vector<Invoice> invoices = read_invoices(database, month);
    std::int64_t total = 0;
    for (const Invoice& invoice : invoices) total = checked_sum(total, invoice.total_minor);
    std::cout << fmt::format("{}: {}, {} {} in all\n", month,
                             counted(std::ssize(invoices), "invoice"), currency.format(total),
                             currency.code);
  }
  std::cout << fmt::format("{} {} and all months before it.\n", state, through);
}

int run_close(const Arguments& arguments) {
  Database database = open_database(arguments, Database::Access::kWrite);
  const std::string month = month_option(arguments, database.calendar());
  if (month <= closed_through(database)) {
    std::cout << month << " is closed already.\n";
    return kExitDone;
  }
  const std::int64_t now = std::time(nullptr);
  refuse_future(database, month, now);
  const ClosingWarnings warnings = closing_warnings(database, month, now);
  std::ranges::for_each(warnings.missing_input, warn);
  std::ranges::for_each(warnings.others, warn);
  if (arguments.has("dry-run")) {
    close_and_print(database, month, true);
    return !warnings.empty() && arguments.has("strict") ? kExitFailed : kExitDone;
  }
  if (fails_unasked(warnings, arguments)) {
    throw std::runtime_error(
        arguments.has("strict")
            ? "nothing was closed"
            : "nothing was closed, as input is missing or in doubt. With --yes it closes "
              "all the same, and bills what comes later as an adjustment");
  }
  if (!warnings.empty() && !closes_despite_warnings(arguments)) {
    throw std::runtime_error("nothing was closed");
  }
  close_and_print(database, month, false);
  return kExitDone;
}

int run_reopen(const Arguments& arguments) {
  Database database = open_database(arguments, Database::Access::kWrite);
  const std::string month = month_option(arguments, database.calendar());
  return run_policy_change(database, arguments, [&] { return reopen(database, month, arguments); });
}

}  // namespace

void close_and_print(Database& database, const std::string& month, bool is_dry_run) {
  const std::string last_closed = closed_through(database);
  if (!is_dry_run) close_through(database, month, current_signature());
  print_totals(database, last_closed, month, is_dry_run ? "This would close" : "Closed");
}

PolicyChange reopen(Database& database, const std::string& month, const Arguments& arguments) {
  const auto voided = reopen_from(database, month, reason_option(arguments), current_signature());
  derive_figures(database, arguments.schedulers);
  return {fmt::format("{} is open again. The months before it stay closed.{}", month,
                      voided.empty()
                          ? ""
                          : fmt::format(" These invoice numbers are void: {}.", first_few(voided))),
          kAllTime.begin};
}

std::vector<Command> closing_commands() {
  return {
      {.name = "close",
       .summary = "Freeze a month's invoices, and all earlier ones",
       .details = "It first warns of missing or damaged logs, low coverage, held runs and unpriced "
                  "runs, and on a terminal then asks. Without one, it fails where input is known "
                  "to be missing. What changes later for a closed month is "
                  "billed as an adjustment in the first open one.",
       .options = {db_option(),
                   {"month", "YYYY-MM", "the last month to close"},
                   {"dry-run", "", "only warn, and show the totals"},
                   {"strict", "", "fail if there is a warning"},
                   {"yes", "", "do not ask, and close even if input is missing"}},
       .run = run_close},
      {.name = "reopen",
       .summary = "Open a month again that was closed before it had ended",
       .details = "No other month can be reopened.",
       .options = {db_option(),
                   {"month", "YYYY-MM", "the month"},
                   {"reason", "TEXT", "why; it is kept with who decided, and when"},
                   dry_run_option()},
       .run = run_reopen}};
}

}  // namespace jobmeter
