#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "reconciler/commands/account_target.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/output/comparison_table.h"

namespace jobmeter {
namespace {

int run_compare(const Arguments& arguments) {
  const Format format = arguments.format();
  const AccountTarget target = account_target_of(arguments);
  const Database database = open_database(arguments, Database::Access::kRead);
  const std::string month = month_option(arguments, database.calendar());
  const auto client = target.client();
  const auto cluster = target.find_cluster(database, client->cluster_name());
  if (!cluster) {
    throw std::runtime_error(fmt::format(
        "no job of {} has been read; run `jobmeter reconcile --sacct --since {}-01` first",
        client->cluster_name(), month));
  }
  const auto [accounts, caveats] =
      compare_month(database, *cluster, *client, month, std::time(nullptr));
  std::ranges::for_each(caveats, warn);
  write_comparison(*arguments.out, format, accounts);
  return kExitDone;
}

}  // namespace

Command compare_command() {
  std::vector<Option> options = account_target_options();
  options.insert(options.end(), {{"month", "YYYY-MM", "the month to compare"}, format_option()});
  return {.name = "compare",
          .summary = "Set each account's core hours against sreport's, and say why they differ",
          .details =
              "jobmeter's hours are those of the runs that ended in the month. Each account is "
              "taken without those below it. The columns after `difference` add up to it.",
          .options = options,
          .run = run_compare};
}

}  // namespace jobmeter
