#include "reconciler/imports/policy_sheets.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <tuple>

#include "parsers/typed_text.h"
#include "reconciler/billing/money.h"
#include "reconciler/billing/payer_details.h"
#include "reconciler/imports/sheet_hosts.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/names.h"

namespace jobmeter {
namespace {

Validity validity_in(const SheetRow& row, const Calendar& calendar, const SheetStyle& style) {
  try {
    return validity_of(calendar, first_day_in_cell(row.cell("from"), style.date_order),
                       last_day_in_cell(row.cell("to"), style.date_order, style.midnight_day));
  } catch (const std::invalid_argument& error) {
    throw row.error(error.what());
  }
}

// A cell may list several users or groups. An account may hold any character.
std::vector<std::string> names_in(const std::string& cell, RuleKind kind) {
  const bool users =
      kind == RuleKind::kUser || kind == RuleKind::kMember || kind == RuleKind::kManager;
  const char* const separators = kind == RuleKind::kAccount ? "" : (users ? ",;\n " : ",;\n");
  std::vector<std::string> names;
  std::size_t end = 0;
  while (true) {
    const std::size_t begin = cell.find_first_not_of(std::string(separators) + " ", end);
    if (begin == std::string::npos) return names;
    end = std::min(cell.find_first_of(separators, begin), cell.size());
    names.push_back(cell.substr(begin, cell.find_last_not_of(' ', end - 1) + 1 - begin));
  }
}

// A spreadsheet keeps 19% as 0.19, and may save it so.
std::string tax_in_cell(std::string cell) {
  std::ranges::replace(cell, ',', '.');  // No percentage has thousands.
  std::string tax = plain_number(cell, DecimalMark::kPoint);
  const std::int64_t millionths = parse_fixed(tax, 6).value_or(0);
  if (millionths <= 0 || millionths >= 1'000'000) return tax;
  throw std::invalid_argument(
      fmt::format("the tax '{}' could be a fraction or a percentage; write it with %", cell));
}

std::vector<std::string> details_in(const SheetRow& row, RuleKind kind) {
  const std::string cell = row.cell(name_of(kind));
  if (cell.empty()) return {};
  try {
    if (kind == RuleKind::kLabel) return label_values({cell});
    return {detail_value(kind, {kind == RuleKind::kTax ? tax_in_cell(cell) : cell})};
  } catch (const std::invalid_argument& error) {
    throw row.error(error.what());
  }
}

void refuse_mangled_name(const SheetRow& row, const std::string& column) {
  if (!has_exponent(row.cell(column))) return;
  throw row.error(fmt::format(
      "the {} '{}' was saved as a number; format the column as text, and enter it again", column,
      row.cell(column)));
}

// A payer may be called Total too, but then its row has a name or a date.
bool adds_up_payers(const SheetRow& row) {
  const auto is_label_or_number = [](const auto& entry) {
    const auto& [column, cell] = entry;
    return is_total(cell) || (column != "payer" && column != "from" && column != "to" &&
                              cell.find_first_not_of("0123456789.,% ") == std::string::npos);
  };
  if (!std::ranges::all_of(row.cells, is_label_or_number) ||
      std::ranges::none_of(row.cells, [](const auto& entry) { return is_total(entry.second); })) {
    return false;
  }
  if (row.cells.contains("payer") &&
      (row.cells.contains("account") || row.cells.contains("cost_centre")))
    throw row.error("this could be a total or a payer; remove the row, or give it a 'from' date");
  return true;
}

std::vector<PayerRule> rules_in(const SheetRow& row, const Calendar& calendar,
                                const SheetStyle& style) {
  const std::string payer = row.cell("payer");
  if (payer.empty()) throw row.error("the payer is missing");
  for (const char* column : {"payer", "account", "parent", "cost_centre"})
    refuse_mangled_name(row, column);
  const Validity validity = validity_in(row, calendar, style);
  std::vector<PayerRule> rules;
  for (const char* column : kRuleKindNames) {
    const auto kind = value_named<RuleKind>(column);
    for (const std::string& name :
         kind >= RuleKind::kClass ? details_in(row, kind) : names_in(row.cell(column), kind)) {
      rules.push_back({kind, name, payer, validity});
    }
  }
  if (rules.empty()) throw row.error("no user, group, account, member or detail is named");
  return rules;
}

constexpr std::size_t kMostListedSizes = 5 * kMostNodes;

std::vector<std::string> hosts_in_row(const SheetRow& row) {
  try {
    return hosts_in_cell(boost::to_lower_copy(row.cell("host")));
  } catch (const std::invalid_argument& error) {
    throw row.error(error.what());
  }
}

// 0 unless it is a whole number, which tells what the mark in 1,024 is.
std::int64_t cores_in_row(const SheetRow& row, DecimalMark mark) {
  const auto read_with = [&](DecimalMark one) {
    return parse_fixed(plain_number(row.cell("cores"), one), 0);
  };
  try {
    if (mark == DecimalMark::kUnstated && !read_with(DecimalMark::kPoint))
      mark = DecimalMark::kComma;
    if (mark == DecimalMark::kUnstated && !read_with(DecimalMark::kComma))
      mark = DecimalMark::kPoint;
    return read_with(mark).value_or(0);
  } catch (const std::invalid_argument& error) {
    throw row.error(error.what());
  }
}

bool switch_in(const SheetRow& row, const std::string& column) {
  const std::string word = boost::to_lower_copy(row.cell(column));
  if (word.empty() || word == "x") return word == "x";
  if (const auto yes = parse_yes_no(word)) return *yes;
  throw std::invalid_argument(fmt::format("{} is yes or no, not '{}'", column, row.cell(column)));
}

Cost amount_in_cell(const SheetRow& row, const std::string& column, DecimalMark mark) {
  if (const auto amount = parse_amount(plain_number(row.cell(column), mark))) return *amount;
  throw std::invalid_argument(
      fmt::format("the {} '{}' is not a number such as 50000", column, row.cell(column)));
}

Recurrence recurrence_in(const SheetRow& row) {
  Recurrence found = Recurrence::kOnce;
  for (const RecurrenceName& name : kRecurrences) {
    if (!switch_in(row, name.option)) continue;
    if (found != Recurrence::kOnce)
      throw std::invalid_argument("a grant is monthly, quarterly or yearly, and not two of them");
    found = name.recurrence;
  }
  return found;
}

int carry_in(const SheetRow& row, DecimalMark mark) {
  if (row.cell("carry").empty()) return 0;
  const auto periods = parse_fixed(plain_number(row.cell("carry"), mark), 0);
  if (periods >= 0 && periods <= kMostCarry) return static_cast<int>(*periods);
  throw std::invalid_argument(fmt::format("carry is a number of periods up to {}, not '{}'",
                                          kMostCarry, row.cell("carry")));
}

// In a row that `allocation list` wrote, `used` is all use so far.
Cost opening_balance_in(const SheetRow& row, DecimalMark mark) {
  const bool is_listed = row.cells.contains("set_by") || row.cells.contains("used_before");
  const char* const column = is_listed ? "used_before" : "used";
  return row.cell(column).empty() ? Cost() : amount_in_cell(row, column, mark);
}

GrantTerms grant_in(const SheetRow& row, const Calendar& calendar, const SheetStyle& style,
                    const Currency& currency) try {
  for (const char* column : {"payer", "unit", "amount", "from"}) {
    if (row.cell(column).empty())
      throw std::invalid_argument(fmt::format("'{}' is missing", column));
  }
  refuse_mangled_name(row, "payer");
  GrantTerms grant{.payer = row.cell("payer"),
                   .unit = unit_named(row.cell("unit"), currency),
                   .amount = amount_in_cell(row, "amount", style.decimal_mark),
                   .validity = validity_in(row, calendar, style),
                   .recurrence = recurrence_in(row),
                   .carry = carry_in(row, style.decimal_mark),
                   .shared = switch_in(row, "shared"),
                   .hard = switch_in(row, "hard"),
                   .used_before = opening_balance_in(row, style.decimal_mark),
                   .note = row.cell("note")};
  if (boost::to_lower_copy(row.cell("overdraft")) == "unlimited") {
    grant.overdraft.reset();
  } else if (!row.cell("overdraft").empty()) {
    grant.overdraft = amount_in_cell(row, "overdraft", style.decimal_mark);
  }
  check_terms(grant);
  return grant;
} catch (const std::invalid_argument& error) {
  throw row.error(error.what());
}

}  // namespace

SheetColumns payer_rule_columns() {
  return {{"payer", {"payername"}},
          {"user", {"users", "username", "login"}},
          {"group", {"groups", "groupname"}},
          {"account", {"accounts", "project"}},
          {"member", {"members"}},
          {"member_group", {"membergroups"}},
          {"manager", {"managers"}},
          {"class", {"payerclass"}},
          {"parent", {}},
          {"cost_centre", {"costcentres", "costcenter", "costcenters"}},
          {"address", {}},
          {"tax", {"vat"}},
          {"label", {"labels"}},
          {"order_number", {"order", "purchaseorder", "po", "ponumber"}},
          {"billing_email", {"billingmail", "invoiceemail"}},
          {"from", {"fromdate", "start", "startdate"}},
          {"to", {"todate", "until", "end", "enddate"}},
          {kUnreadColumns, {"synced"}}};
}

std::vector<PayerRule> payer_rules_in(const Sheet& sheet, const Calendar& calendar,
                                      const SheetStyle& style) {
  std::vector<PayerRule> rules;
  std::map<std::string, std::pair<PayerRule, std::size_t>> by_subject;
  for (const SheetRow& row : sheet.rows) {
    if (adds_up_payers(row)) continue;
    for (const PayerRule& rule : rules_in(row, calendar, style)) {
      const auto [entry, is_new] = by_subject.try_emplace(rule.subject(), rule, row.line);
      const auto& [first, line] = entry->second;
      if (is_new) rules.push_back(rule);
      if (first != rule) {
        throw row.error(fmt::format("{} has another {} or end on line {}", rule.subject(),
                                    rule.is_detail() ? "value" : "payer", line));
      }
    }
  }
  return rules;
}

SheetColumns node_size_columns() {
  return {{"host", {"hosts", "hostname", "node", "nodes", "name"}},
          {"cores", {"slots", "np", "ncpus", "cpus"}},
          {"class", {"nodeclass"}},
          {"cluster", {}},
          {kUnreadColumns, {"source"}},
          {"from", {"fromdate", "start", "startdate"}},
          {"to", {"todate", "until", "end", "enddate", "retired"}}};
}

std::vector<NodeSize> node_sizes_in(const Sheet& sheet, const Calendar& calendar,
                                    const SheetStyle& style) {
  std::vector<NodeSize> sizes;
  std::map<std::tuple<std::string, std::string, std::int64_t>, std::size_t> places;
  for (const SheetRow& row : sheet.rows) {
    if (is_total(row.cell("host"))) continue;
    const Period period = validity_in(row, calendar, style).period;
    NodeSize size{.cluster = row.cell("cluster"),
                  .cores = cores_in_row(row, style.decimal_mark),
                  .since = period.begin,
                  .node_class = row.cell("class"),
                  .until = period.end};
    const std::vector<std::string> hosts = hosts_in_row(row);
    const bool needs_no_size =
        row.cell("cores").empty() && (!size.node_class.empty() || row.cells.contains("to"));
    if (!needs_no_size && (size.cores < 1 || size.cores > kMostCores)) {
      throw row.error(fmt::format("'{}' is not a number of cores", row.cell("cores")));
    }
    for (const std::string& host : hosts) {
      size.host = host;
      const auto [entry, is_new] =
          places.try_emplace({size.cluster, size.host, size.since}, sizes.size());
      if (is_new) sizes.push_back(size);
      const NodeSize& first = sizes[entry->second];
      if (first.cores != size.cores || first.node_class != size.node_class ||
          first.until != size.until) {
        throw row.error(size.host + " has another size, class or last day above");
      }
    }
    if (sizes.size() > kMostListedSizes) {
      throw row.error(fmt::format("a list may have {} sizes at most", kMostListedSizes));
    }
  }
  return sizes;
}

SheetColumns grant_columns() {
  return {{"payer", {"payername"}},
          {"unit", {"units"}},
          {"amount", {"granted", "quantity"}},
          {"from", {"fromdate", "start", "startdate"}},
          {"to", {"todate", "until", "end", "enddate", "expires"}},
          {"monthly", {}},
          {"quarterly", {}},
          {"yearly", {}},
          {"carry", {}},
          {"shared", {}},
          {"used", {}},
          {"used_before", {}},
          {"set_by", {}},
          {"hard", {}},
          {"overdraft", {}},
          {"note", {"notes", "comment"}},
          {"revoked_at", {}},
          {kUnreadColumns, {"remaining", "lapsed", "adjusted", "extendedto", "revokedby"}}};
}

std::vector<GrantTerms> grants_in(const Sheet& sheet, const Calendar& calendar,
                                  const SheetStyle& style, const Currency& currency) {
  std::vector<GrantTerms> grants;
  for (const SheetRow& row : sheet.rows) {
    const bool adds_up = is_total(row.cell("payer")) && row.cell("from").empty();
    if (adds_up || row.cells.contains("revoked_at")) continue;
    grants.push_back(grant_in(row, calendar, style, currency));
  }
  return grants;
}

}  // namespace jobmeter
