#include "reconciler/billing/usage_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace jobmeter {
namespace {

std::int64_t priced_minor(std::int64_t price_id, Cost quantity, const Policy& policy) {
  return rounded(cost_of(quantity, policy.price(price_id)->price), policy.currency.decimals);
}

Cost prepaid_in(const Settlement& settlement, const Policy& policy) {
  Cost prepaid;
  for (const auto& [source, amount] : settlement.covered) {
    if (source.first == policy.currency.code) prepaid += amount;
  }
  return prepaid;
}

class UsageLines {
 public:
  UsageLines(const std::string& month, const Policy& policy) : month_(month), policy_(policy) {}

  // A line for each rate and each of its charges, and one more for each waiver of a part.
  void add_charges(const std::vector<Charge>& charges) {
    std::map<std::tuple<std::int64_t, std::int64_t, std::size_t>, Quantities> sums;
    for (const auto& [terms, quantities] : charges) {
      const Rate* rate = billed_rate(terms, policy_);
      for (std::size_t i = 0; rate != nullptr && i < rate->charges.size(); ++i) {
        if (terms.knows(rate->charges[i])) sums[{terms.rate_id, terms.waiver_id, i}] += quantities;
      }
    }
    for (const auto& [key, sum] : sums) {
      const auto [rate_id, waiver_id, index] = key;
      const RateCharge& part = policy_.rate(rate_id)->charges[index];
      if (part.measure == kGpuHour && sum.counts[kGpuHour] == 0 && sums.size() > 1)
        continue;  // Most use none.
      add_part(part, {{.rate_id = rate_id, .waiver_id = waiver_id}, sum});
    }
  }

  void add_settlement(const Settlement& settlement) {
    std::vector<std::int64_t> prepayments;
    for (const auto& [source, amount] : settlement.covered) {
      const auto& [unit, grant_id] = source;
      if (unit == policy_.currency.code) {
        prepayments.push_back(grant_id);
        continue;
      }
      add(LineKind::kCovered,
          fmt::format("{} by grant {}",
                      amount < Cost() ? "Earlier use, no longer covered" : "Covered", grant_id),
          unit, amount);
      left_[unit] -= amount;
    }
    for (const auto& [price_id, quantity] : settlement.priced)
      add_priced(*policy_.price(price_id), quantity);
    for (const auto& [unit, quantity] : left_) {
      if (unit == policy_.currency.code || quantity < kNextToNothing) continue;
      add(LineKind::kUsage, "Use without a grant or a price", unit, quantity);
    }
    if (!prepayments.empty()) add_prepaid(prepaid_in(settlement, policy_), prepayments);
  }

  std::vector<InvoiceLine> lines() && { return std::move(lines_); }

 private:
  InvoiceLine& add(LineKind kind, std::string description, const std::string& unit = "",
                   std::optional<Cost> quantity = std::nullopt) {
    return lines_.emplace_back(InvoiceLine{.kind = kind,
                                           .for_month = month_,
                                           .description = std::move(description),
                                           .unit = unit,
                                           .quantity = quantity});
  }

  void add_part(const RateCharge& part, const Charge& sum) {
    const std::string& unit = part.unit(policy_.currency);
    const Cost amount = *amount_of(part, sum, policy_);
    const bool is_money = unit == policy_.currency.code;
    left_[unit] += amount;
    const Rate& rate = *policy_.rate(sum.terms.rate_id);
    InvoiceLine& line =
        add(is_money ? LineKind::kUsage : LineKind::kUsed, "Usage at " + describe(rate));
    line.rate_id = rate.id;
    line.item = rate.item;
    if (rate.item.empty()) line.runs = sum.quantities.runs;
    if (is_money) line.amount_minor = rounded(amount, policy_.currency.decimals);
    if (part.measure) {
      line.measure = part.measure;
      line.count = sum.quantities.counts[*part.measure];
      line.price = part.price;
    } else {
      line.description += ", " + part.text(policy_.currency);
      line.unit = unit;
      line.quantity = amount;
    }
    if (const auto waived = waived_part(sum.terms, policy_)) {
      line.waiver_id = sum.terms.waiver_id;
      line.description +=
          fmt::format(", less {}% (decision {}): {}", format_percent(*waived), sum.terms.waiver_id,
                      policy_.decisions.at(sum.terms.waiver_id).reason);
    }
  }

  void add_priced(const UnitPrice& price, Cost quantity) {
    InvoiceLine& line = add(LineKind::kUsage, "Usage at " + describe(price), price.unit, quantity);
    line.price = price.price;
    line.price_id = price.id;
    line.amount_minor = line.settled_minor = priced_minor(price.id, quantity, policy_);
    left_[price.unit] -= quantity;
    left_[policy_.currency.code] += cost_of(quantity, price.price);
  }

  // A prepayment that covers everything leaves no cent of rounding to pay.
  void add_prepaid(Cost prepaid, const std::vector<std::int64_t>& grant_ids) {
    const std::int64_t owed = total_of(lines_);
    const std::int64_t drawn = rounded(prepaid, policy_.currency.decimals);
    const bool covers_all = left_[policy_.currency.code] - prepaid < kNextToNothing;
    InvoiceLine& line =
        add(LineKind::kPrepaid, fmt::format("Covered by grant {}", fmt::join(grant_ids, " and ")),
            policy_.currency.code, prepaid);
    line.amount_minor = covers_all ? -owed : -std::min(owed, drawn);
    line.settled_minor = -drawn;
  }

  const std::string& month_;
  const Policy& policy_;
  std::vector<InvoiceLine> lines_;
  std::map<std::string, Cost> left_;  // By unit: what is neither covered nor priced so far.
};

}  // namespace

std::vector<InvoiceLine> usage_lines(const std::string& month, const std::vector<Charge>& charges,
                                     const Settlement& settlement, const Policy& policy) {
  UsageLines lines(month, policy);
  lines.add_charges(charges);
  lines.add_settlement(settlement);
  return std::move(lines).lines();
}

std::int64_t settled_minor(const Settlement& settlement, const Policy& policy) {
  std::int64_t minor = -rounded(prepaid_in(settlement, policy), policy.currency.decimals);
  for (const auto& [price_id, quantity] : settlement.priced)
    minor = checked_sum(minor, priced_minor(price_id, quantity, policy));
  return minor;
}

std::int64_t total_of(const std::vector<InvoiceLine>& lines) {
  std::int64_t total = 0;
  for (const InvoiceLine& line : lines) total = checked_sum(total, line.amount_minor.value_or(0));
  return total;
}

std::int64_t quantity_times_price(const InvoiceLine& line, const Policy& policy) {
  const Price price = line.price.value_or(Price());
  const Cost full = line.measure ? cost_of(*line.measure, line.count.value_or(0), price)
                                 : cost_of(line.quantity.value_or(Cost()), price);
  const auto waived = waived_part({.waiver_id = line.waiver_id.value_or(0)}, policy);
  return rounded(waived ? waived->rest().of(full) : full, policy.currency.decimals);
}

}  // namespace jobmeter
