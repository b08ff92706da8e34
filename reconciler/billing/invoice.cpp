#include "reconciler/billing/invoice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "reconciler/billing/invoice_notes.h"
#include "reconciler/billing/item_lines.h"
#include "reconciler/billing/usage_lines.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

using Lines = std::vector<InvoiceLine>;

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

const Decision* adjustment_waiver(const ClosedAccount& account, const Policy& policy) {
  const Decision* latest = nullptr;
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.kind == DecisionKind::kWaiveAdjustment && !decision.revoked &&
        decision.month == account.month && decision.payer == account.payer) {
      latest = &decision;
    }
  }
  return latest;
}

std::string what_changed(const std::string& cause, const AdjustmentPart& part) {
  std::vector<std::string> changes;
  if (part.runs > 0) {
    const auto unnamed = part.runs - std::ssize(part.first_jobs);
    changes.push_back(fmt::format("{}{}", fmt::join(part.first_jobs, ", "),
                                  unnamed > 0 ? fmt::format(" and {} more", unnamed) : ""));
  }
  for (const auto& [item, days] : part.item_days)
    changes.push_back(fmt::format("{} on {}", item, counted(days, "day")));
  if (changes.empty())
    return cause == "grant" ? "what grants cover has changed" : "prices have changed";
  return fmt::to_string(fmt::join(changes, "; "));
}

// It gives the units too, since a change that grants cover costs nothing now, but later.
InvoiceLine line_for_cause(const std::string& month, const std::string& cause,
                           const AdjustmentPart& part, const Currency& currency) {
  std::map<std::string, Cost> units;
  for (const DayUse& use : part.use) units[use.unit] += use.amount;
  const Cost money = units[currency.code];
  std::erase_if(units, [&](const auto& one) {
    return one.first == currency.code || one.second.magnitude() < kNextToNothing;
  });
  InvoiceLine line{
      .kind = LineKind::kAdjustment,
      .for_month = month,
      .description = fmt::format("Adjustment for {}: {}", month, what_changed(cause, part)),
      .runs = part.runs == 0 && !part.item_days.empty() ? std::nullopt : std::optional(part.runs),
      .amount_minor = checked_sum(rounded(money, currency.decimals), part.settled_minor),
      .cause = cause,
      .settled_minor = part.settled_minor};
  for (const auto& [unit, quantity] : units) {
    if (line.quantity) {
      line.description += fmt::format("; also {} {}", format_amount(quantity, 3), unit);
    } else {
      line.unit = unit;
      line.quantity = quantity;
    }
  }
  return line;
}

// A line for each cause. The largest takes what rounding leaves of `total_minor`.
Lines lines_by_cause(const ClosedAccount& account, std::int64_t total_minor, const Policy& policy) {
  Lines lines;
  for (const auto& [cause, part] : account.parts)
    lines.push_back(line_for_cause(account.month, cause, part, policy.currency));
  const auto largest = std::ranges::max_element(
      lines, {}, [](const InvoiceLine& line) { return std::abs(*line.amount_minor); });
  if (largest != lines.end()) *largest->amount_minor += total_minor - total_of(lines);
  std::erase_if(lines, [](const InvoiceLine& line) {
    return line.amount_minor == 0 && line.settled_minor == 0 && !line.quantity;
  });
  return lines;
}

Lines adjustment_lines(const ClosedAccount& account, const Policy& policy) {
  const Adjustment adjustment = adjustment_of(account, policy);
  Lines lines = left_out_lines(account.month, account.rebilled, policy);
  append(lines, left_out_item_lines(account.month, account.rebilled_items, policy));
  for (InvoiceLine& line : lines) line.description += fmt::format(" (of {})", account.month);
  append(lines, lines_by_cause(account, adjustment.amount_minor, policy));
  if (adjustment.waived_minor != 0) {
    const Decision* waiver = adjustment_waiver(account, policy);
    lines.push_back({.kind = LineKind::kWaivedAdjustment,
                     .for_month = account.month,
                     .description = waiver == nullptr
                                        ? fmt::format("Waiver for {} revoked", account.month)
                                        : fmt::format("Adjustment for {} waived (decision {}): {}",
                                                      account.month, waiver->id, waiver->reason),
                     .amount_minor = -adjustment.waived_minor});
  }
  return lines;
}

InvoiceLine credit_line(const Decision& credit) {
  return {.kind = LineKind::kCredit,
          .for_month = credit.month,
          .description = fmt::format("{} (decision {}): {}",
                                     credit.amount_minor < 0 ? "Extra charge" : "Credit", credit.id,
                                     credit.reason),
          .amount_minor = -credit.amount_minor};
}

InvoiceLine fee_line(const Decision& fee) {
  return {.kind = LineKind::kFee,
          .for_month = fee.month,
          .topic = fee.item,
          .description = fmt::format("Fee for {} (decision {}): {}", fee.item, fee.id, fee.reason),
          .amount_minor = fee.amount_minor};
}

InvoiceLine refund_line(const Decision& fee) {
  InvoiceLine line = fee_line(fee);
  line.description =
      fmt::format("Fee for {} of {} revoked (decision {})", fee.item, fee.month, fee.id);
  line.amount_minor = -fee.amount_minor;
  return line;
}

void add_decided_lines(const std::string& month, const Policy& policy,
                       std::map<std::string, Lines>& lines_by_payer) {
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.refund_month == month)
      lines_by_payer[decision.payer].push_back(refund_line(decision));
    if (decision.month != month || (decision.revoked && decision.refund_month.empty())) continue;
    if (decision.kind == DecisionKind::kCredit)
      lines_by_payer[decision.payer].push_back(credit_line(decision));
    if (decision.kind == DecisionKind::kFee)
      lines_by_payer[decision.payer].push_back(fee_line(decision));
  }
}

void add_details(Invoice& invoice, std::int64_t time, const Policy& policy) {
  const auto detail = [&](RuleKind kind) {
    return policy.payers.detail(kind, invoice.payer, time);
  };
  invoice.issuer = policy.site.issuer;
  invoice.address = detail(RuleKind::kAddress);
  invoice.cost_centres = detail(RuleKind::kCostCentre);
  invoice.order_number = detail(RuleKind::kOrderNumber);
  invoice.billing_email = detail(RuleKind::kBillingEmail);
  invoice.payment_terms = policy.site.payment_terms;
  invoice.due_days = policy.site.due_days;
  invoice.tax =
      detail(RuleKind::kTax).empty() ? policy.site.tax : parse_percent(detail(RuleKind::kTax));
  if (!invoice.tax) return;
  invoice.tax_name = policy.site.tax_name.empty() ? "Tax" : policy.site.tax_name;
  invoice.tax_minor = tax_on(invoice, policy.currency);
}

}  // namespace

void AdjustmentPart::add_use(const std::string& date, const Charge& charge, bool reversed,
                             const Policy& policy) {
  for (const auto& [unit, amount] : amounts_of(charge, policy)) {
    const DayUse one{date, charge.terms.payer, std::string(unit), charge.terms.payer_class};
    auto same = std::ranges::lower_bound(use, one.key(), {}, &DayUse::key);
    if (same == use.end() || same->key() != one.key()) same = use.insert(same, one);
    same->amount += reversed ? -amount : amount;
  }
}

std::int64_t tax_on(const Invoice& invoice, const Currency& currency) {
  const Cost total = cost_of_minor(invoice.total_minor, currency.decimals);
  return rounded(invoice.tax.value_or(Percent()).of(total), currency.decimals);
}

bool has_anything_on_it(const Invoice& invoice) {
  return std::ranges::any_of(invoice.lines, [](const InvoiceLine& line) {
    const bool has_units = line.kind == LineKind::kUsed || line.kind == LineKind::kCovered ||
                           line.kind == LineKind::kAdjustment;
    return line.amount_minor.value_or(0) != 0 ||
           (has_units && line.quantity.value_or(Cost()).magnitude() >= kNextToNothing);
  });
}

Adjustment adjustment_of(const ClosedAccount& account, const Policy& policy) {
  Adjustment adjustment;
  // While neither has changed, a difference could only come from rounding other lines.
  if (account.changes > 0 || settled_minor(account.settlement, policy) != account.settled_minor) {
    adjustment.amount_minor =
        total_of(usage_lines(account.month, account.fresh, account.settlement, policy)) -
        account.billed_minor;
  }
  // A waiver covers no more than stood when it was made, and no more than stands now. So a waived
  // charge that is later taken back does not turn into a refund.
  const Decision* waiver = adjustment_waiver(account, policy);
  const std::int64_t limit = waiver != nullptr ? waiver->amount_minor : 0;
  const std::int64_t unpaid = adjustment.amount_minor + account.waived_minor;
  adjustment.waived_minor =
      std::clamp(unpaid, std::min<std::int64_t>(limit, 0), std::max<std::int64_t>(limit, 0)) -
      account.waived_minor;
  return adjustment;
}

std::vector<Invoice> make_invoices(const MonthCharges& month, const Policy& policy) {
  std::map<std::string, std::vector<Charge>> charges_by_payer;
  for (const Charge& charge : month.charges) {
    if (charge.terms.is_on_invoice()) charges_by_payer[charge.terms.payer].push_back(charge);
  }
  std::map<std::string_view, std::vector<const ItemCharge*>> items_by_payer;
  for (const ItemCharge& item : month.items) {
    if (!item.charge.terms.is_on_invoice()) continue;
    items_by_payer[item.payer()].push_back(&item);
    charges_by_payer.try_emplace(item.payer());
  }
  // An entry can put earlier use on the bill of a month without runs.
  for (const auto& [payer, settlement] : month.settlements) charges_by_payer.try_emplace(payer);

  std::map<std::string, Lines> lines_by_payer;
  for (const auto& [payer, own] : charges_by_payer) {
    const auto settled = month.settlements.find(payer);
    std::vector<ItemCharge> items;
    for (const ItemCharge* item : items_by_payer[payer]) items.push_back(*item);
    std::vector<Charge> all = own;
    append_charges(all, items);
    Lines& lines = lines_by_payer[payer];
    append(lines, usage_lines(month.month, all,
                              settled == month.settlements.end() ? Settlement() : settled->second,
                              policy));
    append(lines, evidence_lines(month.month, own, policy));
    append(lines, left_out_lines(month.month, own, policy));
    append(lines, item_lines(month.month, items, policy));
    append(lines, left_out_item_lines(month.month, items, policy));
  }
  for (const auto& [payer, lines] : month.earlier_adjustments) append(lines_by_payer[payer], lines);
  for (const ClosedAccount& account : month.closed) {
    append(lines_by_payer[account.payer], adjustment_lines(account, policy));
  }
  add_decided_lines(month.month, policy, lines_by_payer);

  std::vector<Invoice> invoices;
  for (auto& [payer, lines] : lines_by_payer) {
    if (lines.empty()) continue;
    std::ranges::stable_sort(lines, {}, &InvoiceLine::kind);
    const std::int64_t total = total_of(lines);
    Invoice& invoice = invoices.emplace_back(Invoice{month.month, payer, std::move(lines), total});
    add_details(invoice, month.last_moment, policy);
    for (const Charge& charge : charges_by_payer[payer]) {
      if (is_partly_unpriced(charge.terms, policy))
        invoice.runs_partly_unpriced += charge.quantities.runs;
    }
  }
  return invoices;
}

}  // namespace jobmeter
