#include "reconciler/billing/journal.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "parsers/text.h"
#include "parsers/typed_text.h"
#include "reconciler/billing/payer_details.h"

namespace jobmeter {
namespace {

struct JournalItem {
  std::string kind;
  std::string name;
  std::int64_t total_minor = 0;
  std::vector<std::int64_t> shares_minor;  // By cost centre.
};

JournalItem journal_item_of(const InvoiceLine& line) {
  if (line.kind == LineKind::kFee) return {"fee", line.topic};
  if (line.kind == LineKind::kUsage) {
    // Units may stem from jobs and from storage alike.
    return {"usage", !line.item.empty() ? line.item : (line.price_id ? line.unit : "jobs")};
  }
  const char* const kind =
      name_of(line.kind == LineKind::kWaivedAdjustment ? LineKind::kAdjustment : line.kind);
  return {kind, kind};
}

// The largest item takes what rounding leaves of each centre's share.
std::vector<JournalItem> shared_items(const Invoice& invoice,
                                      const std::vector<CostCentre>& centres) {
  std::vector<JournalItem> items;
  for (const InvoiceLine& line : invoice.lines) {
    if (line.kind > LineKind::kCredit || !line.amount_minor) continue;
    const JournalItem item = journal_item_of(line);
    auto same = std::ranges::find_if(items, [&](const JournalItem& one) {
      return one.kind == item.kind && one.name == item.name;
    });
    if (same == items.end()) same = items.insert(same, item);
    same->total_minor = checked_sum(same->total_minor, *line.amount_minor);
  }
  std::vector<std::int64_t> rest = split_among(centres, invoice.total_minor);
  for (JournalItem& item : items) {
    item.shares_minor = split_among(centres, item.total_minor);
    for (std::size_t i = 0; i < rest.size(); ++i) rest[i] -= item.shares_minor[i];
  }
  const auto largest = std::ranges::max_element(
      items, {}, [](const JournalItem& item) { return std::abs(item.total_minor); });
  for (std::size_t i = 0; largest != items.end() && i < rest.size(); ++i)
    largest->shares_minor[i] += rest[i];
  items.push_back({"tax", "tax", invoice.tax_minor, split_among(centres, invoice.tax_minor)});
  return items;
}

// The first of `names` that has a code, for the class or for all.
JournalAccount account_among(const std::vector<std::string>& names, const AccountCodes& codes,
                             std::string_view payer_class) {
  for (const std::string& name : names) {
    for (const std::string& key : {fmt::format("{}@{}", name, payer_class), name}) {
      if (const auto found = codes.find(key); found != codes.end()) return {found->second, true};
    }
  }
  return {names.back()};
}

}  // namespace

AccountCodes parse_account_codes(std::string_view text) {
  AccountCodes codes;
  for (const std::string_view part : split(text, ";\n", EmptyParts::kDrop)) {
    const std::size_t sign = part.find('=');
    const std::string_view name = without_outer_spaces(part.substr(0, sign));
    if (sign == part.npos || name.empty() || printable(part) != part) {
      throw std::invalid_argument(
          fmt::format("'{}' is no account code; write NAME=CODE, as in revenue=4000", part));
    }
    codes[std::string(name)] = without_outer_spaces(part.substr(sign + 1));
  }
  return codes;
}

std::vector<JournalEntry> journal_of(const Invoice& invoice, const AccountCodes& codes,
                                     std::string_view payer_class) {
  std::vector<CostCentre> centres = parse_cost_centres(invoice.cost_centres);
  if (centres.empty()) centres = {{"", {Percent::kWhole}}};
  const std::vector<JournalItem> items = shared_items(invoice, centres);
  std::vector<JournalEntry> entries;
  for (std::size_t i = 0; i < centres.size(); ++i) {
    for (const JournalItem& item : items) {
      if (item.shares_minor[i] == 0) continue;
      std::vector<std::string> names = {item.name, item.kind};
      // Neither is income.
      if (item.kind != "tax" && item.kind != "prepaid") names.emplace_back("revenue");
      entries.push_back({centres[i].name, item.kind, item.name, item.shares_minor[i],
                         account_among({"receivable"}, codes, payer_class),
                         account_among(names, codes, payer_class)});
    }
  }
  return entries;
}

}  // namespace jobmeter
