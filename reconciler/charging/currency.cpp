#include "reconciler/charging/currency.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

bool is_standing_unit(const std::string& unit, const Policy& policy) {
  const auto stands_in_it = [&](const auto& entry) { return !entry.removed && entry.unit == unit; };
  return policy.charges_in(unit) || std::ranges::any_of(policy.grants, stands_in_it) ||
         std::ranges::any_of(policy.prices, stands_in_it) ||
         std::ranges::any_of(policy.limits, stands_in_it);
}

// Whether any price or amount is stated in the currency, which a new rate then cannot change.
bool states_money(const Policy& policy) {
  return is_standing_unit(policy.currency.code, policy) || policy.has_price() ||
         std::ranges::any_of(policy.decisions, [](const auto& entry) {
           return entry.second.amount_minor != 0 || entry.second.kind == DecisionKind::kClose;
         });
}

}  // namespace

void choose_currency(Database& database, const Currency& wanted) {
  if (const auto stored = stored_currency(database);
      stored && states_money(read_policy(database))) {
    throw std::runtime_error(
        fmt::format("this database bills in {}, and has only one currency. If that was a slip, "
                    "`jobmeter site set --currency {}` mends it until a month is closed",
                    stored->code, wanted.code));
  }
  store_currency(database, wanted);
}

void correct_currency(Database& database, const Currency& wanted) {
  const Policy policy = read_policy(database);
  const Currency& old = policy.currency;
  if (old.code != wanted.code) {
    if (const std::string last_closed = closed_through(database); !last_closed.empty()) {
      throw std::runtime_error(
          fmt::format("the invoices up to {} were closed in {}, so the currency cannot change",
                      last_closed, old.code));
    }
    if (is_standing_unit(wanted.code, policy)) {
      throw std::runtime_error(fmt::format(
          "{} is a unit of a rate, a grant or a price, so it cannot be the currency too",
          wanted.code));
    }
    for (const auto& [id, decision] : policy.decisions) {
      const std::string amount = old.format(decision.amount_minor);
      const auto minor = parse_fixed(amount, wanted.decimals);
      if (!minor && !decision.revoked) {
        throw std::runtime_error(
            fmt::format("decision {} is for {}, which is no sum in {}; revoke it first", id, amount,
                        wanted.code));
      }
      restate_decision(
          database, id,
          rounded(cost_of_minor(decision.amount_minor, old.decimals), wanted.decimals));
    }
    rename_unit(database, old.code, wanted.code);
  }
  store_currency(database, wanted);
}

}  // namespace jobmeter
