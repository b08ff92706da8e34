#include "reconciler/billing/imports.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <tuple>

#include "reconciler/billing/money.h"
#include "reconciler/billing/payer_details.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/names.h"

namespace jobmeter {
namespace {

Validity validity_in(const SheetRow& row, const Calendar& calendar, DateOrder order) {
  try {
    return validity_of(calendar, iso_date(row.cell("from"), order),
                       iso_date(row.cell("to"), order));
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

std::string detail_in(const SheetRow& row, RuleKind kind) {
  std::string cell = row.cell(name_of(kind));
  if (kind == RuleKind::kTax) std::ranges::replace(cell, ',', '.');  // No percentage has thousands.
  try {
    return detail_value(kind, {cell});
  } catch (const std::invalid_argument& error) {
    throw row.error(error.what());
  }
}

std::vector<PayerRule> rules_in(const SheetRow& row, const Calendar& calendar, DateOrder order) {
  const std::string payer = row.cell("payer");
  if (payer.empty()) throw row.error("the payer is missing");
  const Validity validity = validity_in(row, calendar, order);
  std::vector<PayerRule> rules;
  for (const char* column : kRuleKindNames) {
    const auto kind = value_named<RuleKind>(column);
    if (kind >= RuleKind::kClass) {
      if (!row.cell(column).empty()) rules.push_back({kind, detail_in(row, kind), payer, validity});
      continue;
    }
    for (const std::string& name : names_in(row.cell(column), kind)) {
      rules.push_back({kind, name, payer, validity});
    }
  }
  if (rules.empty()) throw row.error("no user, group, account, member or detail is named");
  return rules;
}

constexpr std::size_t kMostListedSizes = 5 * kMostNodes;

std::vector<std::string> hosts_in_row(const SheetRow& row) {
  if (row.cell("host").empty()) throw row.error("the host is missing");
  try {
    return expand_hosts(boost::to_lower_copy(row.cell("host")));
  } catch (const std::invalid_argument& error) {
    throw row.error(error.what());
  }
}

bool switch_in(const SheetRow& row, const std::string& column) {
  const std::string word = boost::to_lower_copy(row.cell(column));
  if (word == "yes" || word == "y" || word == "true" || word == "1" || word == "x") return true;
  if (word.empty() || word == "no" || word == "n" || word == "false" || word == "0") return false;
  throw std::invalid_argument(fmt::format("{} is yes or no, not '{}'", column, row.cell(column)));
}

Cost amount_in_cell(const SheetRow& row, const std::string& column, DecimalMark mark) {
  if (const auto amount = parse_amount(plain_number(row.cell(column), mark))) return *amount;
  throw std::invalid_argument(
      fmt::format("the {} '{}' is not a number such as 50000", column, row.cell(column)));
}

Grant grant_in(const SheetRow& row, const Calendar& calendar, const SheetStyle& style,
               const Currency& currency) try {
  for (const char* column : {"payer", "unit", "amount", "from"}) {
    if (row.cell(column).empty())
      throw std::invalid_argument(fmt::format("'{}' is missing", column));
  }
  Grant grant{.payer = row.cell("payer"),
              .unit = unit_named(row.cell("unit"), currency),
              .amount = amount_in_cell(row, "amount", style.decimal_mark),
              .validity = validity_in(row, calendar, style.date_order),
              .monthly = switch_in(row, "monthly"),
              .hard = switch_in(row, "hard"),
              .note = row.cell("note")};
  if (boost::to_lower_copy(row.cell("overdraft")) == "unlimited") {
    grant.overdraft.reset();
  } else if (!row.cell("overdraft").empty()) {
    grant.overdraft = amount_in_cell(row, "overdraft", style.decimal_mark);
  }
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
          {"from", {"fromdate", "start", "startdate"}},
          {"to", {"todate", "until", "end", "enddate"}}};
}

std::vector<PayerRule> payer_rules_in(const Sheet& sheet, const Calendar& calendar,
                                      DateOrder order) {
  std::vector<PayerRule> rules;
  std::map<std::string, std::pair<PayerRule, std::size_t>> by_subject;
  for (const SheetRow& row : sheet.rows) {
    for (const PayerRule& rule : rules_in(row, calendar, order)) {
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
          {"from", {"fromdate", "start", "startdate"}}};
}

std::vector<NodeSize> node_sizes_in(const Sheet& sheet, const Calendar& calendar, DateOrder order) {
  std::vector<NodeSize> sizes;
  std::map<std::tuple<std::string, std::string, std::int64_t>, std::size_t> places;
  for (const SheetRow& row : sheet.rows) {
    if (is_total(row.cell("host"))) continue;
    NodeSize size{.cluster = row.cell("cluster"),
                  .cores = parse_fixed(row.cell("cores"), 0).value_or(0),
                  .since = validity_in(row, calendar, order).period.begin,
                  .node_class = row.cell("class")};
    const std::vector<std::string> hosts = hosts_in_row(row);
    const bool only_class = row.cell("cores").empty() && !size.node_class.empty();
    if (!only_class && (size.cores < 1 || size.cores > kMostCores)) {
      throw row.error(fmt::format("'{}' is not a number of cores", row.cell("cores")));
    }
    for (const std::string& host : hosts) {
      size.host = host;
      const auto [entry, is_new] =
          places.try_emplace({size.cluster, size.host, size.since}, sizes.size());
      if (is_new) sizes.push_back(size);
      const NodeSize& first = sizes[entry->second];
      if (first.cores != size.cores || first.node_class != size.node_class) {
        throw row.error(size.host + " has another size or class above");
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
          {"hard", {}},
          {"overdraft", {}},
          {"note", {"notes", "comment"}}};
}

std::vector<Grant> grants_in(const Sheet& sheet, const Calendar& calendar, const SheetStyle& style,
                             const Currency& currency) {
  std::vector<Grant> grants;
  for (const SheetRow& row : sheet.rows) {
    const bool adds_up = is_total(row.cell("payer")) && row.cell("from").empty();
    if (!adds_up) grants.push_back(grant_in(row, calendar, style, currency));
  }
  return grants;
}

}  // namespace jobmeter
