#include "reconciler/answers/quote.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/answers/balances.h"
#include "reconciler/answers/books.h"
#include "reconciler/billing/working.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_threads.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

// Unit by unit, for all of an array's tasks.
std::vector<QuotedUnit> units_of(const JobRequest& request, const BillableRun& run,
                                 const Charge& charge, const Rate& rate, const std::string& today,
                                 const Policy& policy) {
  std::vector<QuotedUnit> units;
  for (DayUse& least : least_use_of(request, today, policy)) {
    if (least.amount == kNextToNothing) least.amount = Cost();
    units.push_back({.unit = least.unit, .least = least});
  }
  for (const RateCharge& part : rate.charges) {
    QuotedUnit& unit = *std::ranges::find(units, part.unit(policy.currency), &QuotedUnit::unit);
    unit.workings.push_back(working_of(part, charge, &run, policy));
    const auto amount = amount_of(part, charge, policy);
    if (amount) add_if_known(unit.quantity, Cost{amount->parts * request.tasks});
    unit.is_known = unit.is_known && amount;
  }
  return units;
}

void take_off_what_is_reserved(Quote& quote, const std::vector<DayUse>& before) {
  for (const DayUse& use : before) {
    if (use.payer != quote.payer) continue;
    quote.is_change = true;
    const auto unit = std::ranges::find(quote.units, use.unit, &QuotedUnit::unit);
    if (unit == quote.units.end() || use.amount == Cost()) continue;
    unit->least.amount = std::max(unit->least.amount - use.amount, Cost());
    unit->is_known = true;
  }
}

void fill_in_defaults(JobRequest& request, const Database& database) {
  const std::vector<Cluster> clusters = database.clusters();
  if (request.cluster.empty() && clusters.size() == 1) request.cluster = clusters.front().name;
  if (!request.threads_per_core)
    request.threads_per_core = likely_threads_per_core(database, request.cluster, request.queue);
}

void add_costs(Quote& quote, const Books& books, const Policy& policy) {
  std::vector<DayUse> use;
  use.reserve(quote.units.size());
  for (const QuotedUnit& unit : quote.units) use.push_back(unit.least);
  books.price(use);
  for (std::size_t i = 0; i < use.size(); ++i) {
    QuotedUnit& unit = quote.units[i];
    unit.least = use[i];
    if (!is_invoiced(unit.unit, use[i].payer_class, month_of(use[i].date), policy)) continue;
    const bool is_money = unit.unit == policy.currency.code;
    if (unit.quantity && (is_money || !quote.is_balance_secret)) unit.cost = use[i].money;
    const bool has_grant_left = std::ranges::any_of(quote.balances, [&](const Balance& one) {
      return one.limit == nullptr && one.unit == unit.unit && one.remaining() > one.reserved;
    });
    if (!unit.is_known && (is_money || !has_grant_left)) quote.is_money_known = false;
  }
}

bool is_known_account(const std::string& account, const Database& database, const Policy& policy) {
  const auto stands = [&](const Limit& limit) { return !limit.removed && limit.payer == account; };
  return !policy.grants_of(account).empty() || std::ranges::any_of(policy.limits, stands) ||
         policy.payers.knows(account) ||
         has_invoice_to(database, account, closed_through(database));
}

// Any name is a payer, so a mistyped or invented account would have no limit.
bool dodges_limit(const JobRequest& request, const std::string& payer, const Database& database,
                  const Policy& policy) {
  if (payer != request.account || (policy.grants.empty() && policy.limits.empty()) ||
      is_known_account(payer, database, policy))
    return false;
  const BillableRun unnamed{
      .user = request.user, .group = request.group, .start_time = request.time};
  if (policy.payers.payer_of(unnamed).payer == payer) return false;
  const Caller user{request.user, request.all_groups()};
  const std::string today = database.calendar().day(request.time);
  return std::ranges::any_of(payers_of_user(database, policy, user, request.time),
                             [&](const std::string& own) {
                               return !limited_units(own, request.user, today, policy).empty();
                             });
}

struct Need {
  Cost least;
  bool is_known = true;
};

// In money, that includes what its other units cost.
Need need_in(const std::string& unit, const Quote& quote, const Currency& currency) {
  Need need{.is_known = unit != currency.code || quote.is_money_known};
  for (const QuotedUnit& one : quote.units) {
    if (unit == currency.code) {
      need.least += one.least.money;
    } else if (unit == one.unit) {
      need = {one.least.amount, one.is_known};
    }
  }
  return need;
}

std::string plain_amount(Cost amount) {
  return format_fraction({amount.parts, Cost::kPartsPerUnit});
}

std::string shortage_sentence(const char* subject, const Balance& balance, const Need& need,
                              Cost available) {
  const std::string amount =
      need.least == Cost()
          ? ""
          : fmt::format("{}{} ", need.is_known ? "" : "at least ", plain_amount(need.least));
  const std::string needs = fmt::format("{} needs {}{}, but", subject, amount, balance.unit);
  if (!balance.in_force)
    return fmt::format("{} the allocation of {} ended on {}.", needs, balance.payer, balance.until);
  const std::string left = fmt::format("{} {}", plain_amount(available), balance.unit);
  return fmt::format("{} {}{}.", needs,
                     balance.limit != nullptr
                         ? fmt::format("{} leaves {}", name_of_limit(*balance.limit), left)
                         : fmt::format("{} has {} available", balance.payer, left),
                     balance.reserved == Cost()
                         ? ""
                         : fmt::format(" beside the {} reserved by {}",
                                       plain_amount(balance.reserved), balance.reservers()));
}

}  // namespace

const Balance* Quote::balance_in(std::string_view unit) const {
  const Balance* least = nullptr;
  for (const Balance& one : balances) {
    if (is_balance_secret || one.unit != unit || !one.has_begun) continue;
    if (least == nullptr || !least->available() ||
        (one.available() && one.available() < least->available()))
      least = &one;
  }
  return least;
}

Quote quote_for(const Database& database, const Policy& policy, JobRequest request, bool for_check,
                std::optional<JobRequest> before) {
  fill_in_defaults(request, database);
  const RequestedRun job(request, policy);
  const BillableRun& run = job.run();
  const Charge charge = charge_for(run, policy);
  const Terms& terms = charge.terms;
  Quote quote{.payer = terms.payer,
              .cluster = request.cluster,
              .not_member = terms.has(kNotMember),
              .dodges_limit = dodges_limit(request, terms.payer, database, policy),
              .is_balance_secret = !sees_balance_of(database, terms.payer)};
  if (request.cluster.empty() && std::ranges::any_of(policy.rates, [](const Rate& rate) {
        return !rate.removed && !rate.cluster.empty();
      })) {
    quote.caveats.emplace_back("without --cluster, only the rates for all clusters count");
  }
  const Books books(database, policy, {terms.payer}, request.time);
  if (for_check || !quote.is_balance_secret)
    quote.balances = books.balances_for(terms.payer, request.user);
  const Rate* rate = terms.is_on_invoice() ? policy.rate(terms.rate_id) : nullptr;
  if (rate == nullptr) {
    if (!for_check) {
      quote.caveats.push_back(terms.is_on_invoice()
                                  ? "no rate is in force for this job, so it would be unpriced"
                                  : "this job would end before billing starts, on " +
                                        policy.site.billing.from);
    }
    return quote;
  }
  quote.rate_id = rate->id;
  const std::string today = database.calendar().day(request.time);
  quote.units = units_of(request, run, charge, *rate, today, policy);
  if (before) {
    fill_in_defaults(*before, database);
    before->time = request.time;
    take_off_what_is_reserved(quote, least_use_of(*before, today, policy));
  }
  add_costs(quote, books, policy);
  return quote;
}

std::optional<std::string> refusal_of(const Quote& quote, const JobRequest& request,
                                      const Currency& currency, bool require_allocation) {
  if (quote.not_member)
    return fmt::format("User {} may not charge the account '{}'.", request.user, request.account);
  const auto is_allocation = [](const Balance& one) {
    return one.limit == nullptr && one.has_begun;
  };
  if (require_allocation && !quote.is_change && std::ranges::none_of(quote.balances, is_allocation))
    return fmt::format("{} has no allocation, and a job needs one.", quote.payer);
  if (quote.dodges_limit && !quote.is_change) {
    return fmt::format(
        "The account '{}' is unknown. Check its spelling, or ask an administrator to add it.",
        request.account);
  }
  const char* const subject = quote.is_change ? "This change" : "This job";
  for (const Balance& balance : quote.balances) {
    const Need need = need_in(balance.unit, quote, currency);
    const auto available = balance.available();
    if (!balance.limits || !available) continue;
    const bool fits =
        need.least == Cost() ? need.is_known || *available > Cost() : need.least <= *available;
    if (fits) continue;
    if (quote.is_balance_secret)
      return fmt::format("{} needs more {} than {} has available.", subject, balance.unit,
                         quote.payer);
    return shortage_sentence(subject, balance, need, *available);
  }
  return std::nullopt;
}

}  // namespace jobmeter
