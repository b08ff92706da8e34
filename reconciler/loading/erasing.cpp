#include "reconciler/loading/erasing.h"

#include <fmt/format.h>

#include "reconciler/charging/moves.h"
#include "reconciler/charging/prices.h"
#include "reconciler/loading/derive.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/runs_by_day.h"

namespace jobmeter {

ErasureResult erase_people(Database& database, const Schedulers& schedulers,
                           const ErasureRequest& request, const std::vector<std::string>& users,
                           const Signature& signature) {
  const Policy policy = read_policy(database);
  add_erasure(database, request, signature);
  const Erasures erasures = read_erasures(database);
  keep_payers_and_mark_jobs(database, request, policy.payers);

  ErasureResult result;
  PayerNames payers = payers_of_runs_and_invoices(database);
  payers.merge(policy.payers.all_named());
  for (const std::string& user : request.user ? std::vector{*request.user} : users) {
    const bool can_go = can_rename_payer(database, user, request);
    if (can_go) rename_payer(database, user, erasures.pseudonym_of(user));
    if (payers.contains(user))
      (can_go ? result.renamed_payers : result.kept_payers).push_back(user);
  }

  const MonthTotals before = month_totals(database);
  erase_in_other_tables(database, request, erasures);
  derive_figures(database, schedulers);
  reprice(database, std::nullopt);
  drop_unused_programs(database);
  const std::vector<Move> moves = moves_since(database, before);
  if (moves.empty()) return result;
  throw std::runtime_error(fmt::format(
      "nothing was erased, as that would change what {} is charged for {}. Does a formula choose "
      "users or accounts by a pattern? Name them in full there",
      moves.front().payer, moves.front().month));
}

}  // namespace jobmeter
