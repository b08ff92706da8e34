#include "reconciler/billing/item_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

struct ItemTotal {
  ItemSums sums;
  bool in_tib = false;
  bool by_quota = false;
  bool is_shared = false;
};

bool rate_uses(const Rate* rate, std::initializer_list<std::string_view> names) {
  return rate != nullptr &&
         std::ranges::any_of(names, [&](std::string_view name) { return rate->names(name); });
}

Cost mean_size(__int128 bytes, std::int64_t days, bool in_tib) {
  const __int128 unit_bytes = in_tib ? kBytesPerTib : kBytesPerTb;
  return cost_of_run({bytes, unit_bytes * days}).value_or(Cost());
}

std::string title_of(const std::string& item, const std::string& name) {
  return name.empty() ? item : fmt::format("{} {}", item, name);
}

void describe_size(InvoiceLine& line, const ItemTotal& total) {
  const ItemSums& sums = total.sums;
  line.unit = total.in_tib ? "TiB" : "TB";
  line.quantity = mean_size(sums.used_bytes, sums.sized_days(), total.in_tib);
  line.read_days = sums.read_days;
  line.carried_days = sums.carried_days;
  line.description +=
      fmt::format(": mean size over {}, {} read and {} carried from the last reading",
                  counted(sums.sized_days(), "day"), sums.read_days, sums.carried_days);
  if (!total.by_quota || sums.quota_days == 0) return;
  line.description += fmt::format(
      "; mean quota {} {}{}",
      format_amount(mean_size(sums.quota_bytes, sums.quota_days, total.in_tib), 3), line.unit,
      sums.quota_days == sums.sized_days() ? "" : " over " + counted(sums.quota_days, "day"));
}

// The topic, and the reason in words. Nothing if all of it is billed.
std::optional<std::pair<std::string, std::string>> why_left_out(const Terms& terms,
                                                                const Policy& policy) {
  if (terms.status == ChargeStatus::kWaived) {
    return {{"waived", fmt::format("waived (decision {}): {}", terms.waiver_id,
                                   policy.decisions.at(terms.waiver_id).reason)}};
  }
  if (terms.rate_id == 0) return {{"unpriced", "unpriced, as no rate was in force"}};
  if (terms.has(kUnread)) {
    return {{"no_reading",
             fmt::format("unpriced, for want of a reliable reading in {} days", kMostCarriedDays)}};
  }
  if (terms.faults.empty()) return std::nullopt;
  return {{terms.status == ChargeStatus::kBilled ? "formula_failed" : "unpriced",
           "unpriced in " + terms.faults}};
}

std::string extent_of(const ItemSums& sums) {
  std::vector<std::string> parts;
  if (const std::int64_t days = sums.sized_days() + sums.unread_days; days > 0)
    parts.push_back(counted(days, "day"));
  if (sums.uses > 0) parts.push_back(counted(sums.uses, "use"));
  if (sums.core_s > 0) parts.push_back(format_quantity(kCoreHour, sums.core_s, 3) + " core hours");
  return parts.empty() ? "" : fmt::format(", {}", fmt::join(parts, " and "));
}

}  // namespace

std::vector<InvoiceLine> item_lines(const std::string& month, std::span<const ItemCharge> charges,
                                    const Policy& policy) {
  std::map<std::pair<std::string, std::string>, ItemTotal> totals;  // By item and name.
  for (const ItemCharge& one : charges) {
    ItemTotal& total = totals[{one.item, one.name}];
    const Rate* rate = policy.rate(one.charge.terms.rate_id);
    total.sums += one.sums;
    total.in_tib = total.in_tib || rate_uses(rate, {"used_tib", "quota_tib"});
    total.by_quota = total.by_quota || rate_uses(rate, {"quota_tb", "quota_tib"});
    total.is_shared = total.is_shared || one.charge.terms.has(kShared);
  }
  std::vector<InvoiceLine> lines;
  for (const auto& [what, total] : totals) {
    const ItemSums& sums = total.sums;
    const InvoiceLine blank{.kind = LineKind::kItem,
                            .for_month = month,
                            .description = title_of(what.first, what.second),
                            .item = what.first};
    if (sums.sized_days() > 0) describe_size(lines.emplace_back(blank), total);
    if (sums.uses > 0) {
      InvoiceLine& line = lines.emplace_back(blank);
      line.description += ": " + counted(sums.uses, "use");
      line.quantity = sums.quantity;
    }
    if (sums.core_s > 0) {
      InvoiceLine& line = lines.emplace_back(blank);
      line.description += fmt::format("{}: {} of these core hours were idle",
                                      total.is_shared ? ", this payer's share" : "",
                                      format_quantity(kCoreHour, sums.idle_core_s, 3));
      line.unit = kMeasureUnits[kCoreHour];
      line.quantity = cost_of_run({sums.core_s, kCountsPerUnit[kCoreHour]});
    }
  }
  return lines;
}

std::vector<InvoiceLine> left_out_item_lines(const std::string& month,
                                             std::span<const ItemCharge> charges,
                                             const Policy& policy) {
  std::map<std::tuple<std::string, std::string, std::string, std::string>, ItemSums> left_out;
  for (const ItemCharge& one : charges) {
    if (const auto why = why_left_out(one.charge.terms, policy))
      left_out[{one.item, one.name, why->first, why->second}] += one.sums;
  }
  std::vector<InvoiceLine> lines;
  lines.reserve(left_out.size());
  for (const auto& [what, sums] : left_out) {
    const auto& [item, name, topic, reason] = what;
    lines.push_back(
        {.kind = LineKind::kLeftOut,
         .for_month = month,
         .topic = topic,
         .description = fmt::format("{}{}: {}", title_of(item, name), extent_of(sums), reason),
         .item = item});
  }
  return lines;
}

}  // namespace jobmeter
