#include "reconciler/billing/invoice.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reconciler/billing/invoice_notes.h"

namespace jobmeter {
namespace {

using Lines = std::vector<InvoiceLine>;

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

std::int64_t total_of(const Lines& lines) {
  std::int64_t total = 0;
  for (const InvoiceLine& line : lines) total = checked_sum(total, line.amount_minor.value_or(0));
  return total;
}

// A line for each rate and priced item. This is the one place where a bill is rounded.
Lines usage_lines(const std::string& month, const std::vector<Charge>& charges,
                  const Policy& policy) {
  std::map<std::pair<std::int64_t, Item>, Quantities> sums;
  for (const Charge& charge : charges) {
    for (const Item item : kItems) {
      if (!charge.terms.knows(item) || !price_in(charge.terms, item, policy)) continue;
      sums[{charge.terms.rate_id, item}] += charge.quantities;
    }
  }
  Lines lines;
  for (const auto& [key, sum] : sums) {
    const auto [rate_id, item] = key;
    const Rate& rate = *policy.rate(rate_id);
    const Price price = rate.prices[item].value_or(Price());
    if (item == kGpuHour && sum.counts[item] == 0 && sums.size() > 1) continue;  // Most use none.
    lines.push_back({.for_month = month,
                     .description = "Usage at " + describe(rate),
                     .rate_id = rate_id,
                     .runs = sum.runs,
                     .item = item,
                     .count = sum.counts[item],
                     .price = price,
                     .amount_minor = rounded(cost_of(item, sum.counts[item], price),
                                             policy.currency.decimals)});
  }
  return lines;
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

std::string changed_jobs_text(const ClosedAccount& account) {
  const auto unnamed = account.changed_runs - std::ssize(account.first_changed_jobs);
  return fmt::format("{}{}", fmt::join(account.first_changed_jobs, ", "),
                     unnamed > 0 ? fmt::format(" and {} more", unnamed) : "");
}

Lines adjustment_lines(const ClosedAccount& account, const Policy& policy) {
  const Adjustment adjustment = adjustment_of(account, policy);
  Lines lines = left_out_lines(account.month, account.rebilled, policy);
  for (InvoiceLine& line : lines) line.description += fmt::format(" (of {})", account.month);
  if (adjustment.amount_minor != 0) {
    lines.push_back({.kind = LineKind::kAdjustment,
                     .for_month = account.month,
                     .description = fmt::format("Adjustment for {}: {}", account.month,
                                                changed_jobs_text(account)),
                     .runs = account.changed_runs,
                     .amount_minor = adjustment.amount_minor});
  }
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

}  // namespace

Adjustment adjustment_of(const ClosedAccount& account, const Policy& policy) {
  Adjustment adjustment;
  // While no run has changed, a difference could only come from rounding other lines.
  if (account.changed_runs > 0) {
    adjustment.amount_minor =
        total_of(usage_lines(account.month, account.fresh, policy)) - account.billed_minor;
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

std::vector<Invoice> make_invoices(const std::string& month, const std::vector<Charge>& charges,
                                   const std::vector<ClosedAccount>& closed, const Policy& policy) {
  std::map<std::string, std::vector<Charge>> charges_by_payer;
  for (const Charge& charge : charges) charges_by_payer[charge.terms.payer].push_back(charge);

  std::map<std::string, Lines> lines_by_payer;
  for (const auto& [payer, own] : charges_by_payer) {
    Lines& lines = lines_by_payer[payer];
    append(lines, usage_lines(month, own, policy));
    append(lines, evidence_lines(month, own, policy));
    append(lines, left_out_lines(month, own, policy));
  }
  for (const ClosedAccount& account : closed) {
    append(lines_by_payer[account.payer], adjustment_lines(account, policy));
  }
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.kind == DecisionKind::kCredit && !decision.revoked && decision.month == month) {
      lines_by_payer[decision.payer].push_back(credit_line(decision));
    }
  }

  std::vector<Invoice> invoices;
  for (auto& [payer, lines] : lines_by_payer) {
    if (lines.empty()) continue;
    std::ranges::stable_sort(lines, {}, &InvoiceLine::kind);
    const std::int64_t total = total_of(lines);
    Invoice& invoice = invoices.emplace_back(Invoice{month, payer, std::move(lines), total});
    for (const Charge& charge : charges_by_payer[payer]) {
      if (is_partly_unpriced(charge.terms, policy))
        invoice.runs_partly_unpriced += charge.quantities.runs;
    }
  }
  return invoices;
}

}  // namespace jobmeter
