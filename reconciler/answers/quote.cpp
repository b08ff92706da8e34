#include "reconciler/answers/quote.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/answers/balances.h"
#include "reconciler/billing/working.h"
#include "reconciler/store/run_threads.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

// Its nodes are not chosen yet, so whole ones count as the cluster's smallest.
BillableRun run_as_requested(const JobRequest& request, std::string_view cluster,
                             const Policy& policy) {
  BillableRun run{.cluster = cluster,
                  .user = request.user,
                  .group = request.group,
                  .account = request.account,
                  .queue = request.queue,
                  .qos = request.qos,
                  .gpu_type = request.gpu_type,
                  .start_time = request.time,
                  .exclusive = request.exclusive,
                  .requested_walltime_s = request.walltime_s,
                  .node_count = request.nodes,
                  .core_count = request.cores,
                  .gpu_count = request.gpus,
                  .memory_bytes = request.memory_bytes,
                  .node_class = request.node_class,
                  .requested = [&request] { return &request.resources; }};
  if (const auto size = policy.node_sizes.least_cores(cluster))
    run.whole_node_cores = std::max(*size * request.nodes, request.cores);
  assume_full_use(run);
  return run;
}

std::vector<QuotedUnit> units_of(const BillableRun& run, const Charge& charge, const Rate& rate,
                                 std::int64_t tasks, const Policy& policy) {
  std::vector<QuotedUnit> units;
  for (const RateCharge& part : rate.charges) {
    const std::string& name = part.unit(policy.currency);
    auto unit = std::ranges::find(units, name, &QuotedUnit::unit);
    if (unit == units.end()) unit = units.insert(unit, {name});
    unit->workings.push_back(working_of(part, charge, &run, policy));
    if (const auto amount = amount_of(part, charge, policy)) {
      unit->quantity = unit->quantity.value_or(Cost()) + Cost{amount->parts * tasks};
    }
  }
  return units;
}

// In money, that includes what its other units cost.
Cost need_in(const std::string& unit, const Quote& quote, const Currency& currency) {
  Cost need;
  for (const QuotedUnit& one : quote.units) {
    if (unit == currency.code) {
      need += one.cost.value_or(Cost());
    } else if (unit == one.unit) {
      need += one.quantity.value_or(Cost());
    }
  }
  return need;
}

std::string plain_amount(Cost amount) {
  return format_fraction({amount.parts, Cost::kPartsPerUnit});
}

}  // namespace

const Balance* Quote::balance_in(std::string_view unit) const {
  const auto found = std::ranges::find(balances, unit, &Balance::unit);
  return found == balances.end() ? nullptr : &*found;
}

std::string payer_of_request(const Policy& policy, const JobRequest& request) {
  return std::string(
      policy.payers.payer_of(run_as_requested(request, request.cluster, policy)).payer);
}

Quote quote_for(const Database& database, const Policy& policy, const JobRequest& request) {
  const std::vector<Cluster> clusters = database.clusters();
  const std::string& cluster =
      request.cluster.empty() && clusters.size() == 1 ? clusters.front().name : request.cluster;
  BillableRun run = run_as_requested(request, cluster, policy);
  run.threads_per_core = request.threads_per_core
                             ? request.threads_per_core
                             : likely_threads_per_core(database, cluster, request.queue);
  const Charge charge = charge_for(run, policy);
  const Terms& terms = charge.terms;
  auto accounts = payer_accounts(database, policy, terms.payer, request.time);
  PayerAccount& account = accounts.at(terms.payer);
  const bool sees_balance = sees_balance_of(database, terms.payer);
  Quote quote{.payer = terms.payer, .not_member = terms.has(kNotMember)};
  if (cluster.empty() && std::ranges::any_of(policy.rates, [](const Rate& rate) {
        return !rate.removed && !rate.cluster.empty();
      })) {
    quote.caveats.emplace_back("without --cluster, only the rates for all clusters count");
  }
  if (sees_balance) quote.balances = account.balances();
  const Rate* rate = policy.rate(terms.rate_id);
  if (rate == nullptr) return quote;
  quote.rate_id = rate->id;
  quote.units = units_of(run, charge, *rate, request.tasks, policy);
  const std::string month = database.calendar().month(request.time);
  for (QuotedUnit& unit : quote.units) {
    if (!sees_balance && unit.unit != policy.currency.code) continue;
    if (unit.quantity && is_invoiced(unit.unit, terms.payer_class, month, policy)) {
      unit.cost = account.reserve(unit.unit, terms.payer_class, *unit.quantity);
    }
  }
  return quote;
}

std::optional<std::string> refusal_of(const Quote& quote, const JobRequest& request,
                                      const Currency& currency, bool require_allocation) {
  if (quote.not_member)
    return fmt::format("User {} may not charge the account '{}'.", request.user, request.account);
  if (require_allocation && quote.balances.empty())
    return fmt::format("{} has no allocation, and a job needs one.", quote.payer);
  for (const Balance& balance : quote.balances) {
    const Cost need = need_in(balance.unit, quote, currency);
    const auto available = balance.available();
    if (!balance.limits || !available || need == Cost() || need <= *available) continue;
    if (quote.is_balance_secret)
      return fmt::format("This job needs more {} than {} has available.", balance.unit,
                         quote.payer);
    const std::string needs =
        fmt::format("This job needs {} {}, but", plain_amount(need), balance.unit);
    if (!balance.in_force)
      return fmt::format("{} the allocation of {} ended on {}.", needs, quote.payer, balance.until);
    return fmt::format(
        "{} {} has {} {} available{}.", needs, quote.payer, plain_amount(*available), balance.unit,
        balance.reserved == Cost() ? ""
                                   : fmt::format(" beside the {} reserved by running jobs",
                                                 plain_amount(balance.reserved)));
  }
  return std::nullopt;
}

}  // namespace jobmeter
