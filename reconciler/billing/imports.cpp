#include "reconciler/billing/imports.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <tuple>

#include "reconciler/billing/money.h"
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
  const bool users = kind == RuleKind::kUser || kind == RuleKind::kMember;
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

std::vector<PayerRule> rules_in(const SheetRow& row, const Calendar& calendar, DateOrder order) {
  const std::string payer = row.cell("payer");
  if (payer.empty()) throw row.error("the payer is missing");
  const Validity validity = validity_in(row, calendar, order);
  std::vector<PayerRule> rules;
  for (const char* column : kRuleKindNames) {
    const auto kind = value_named<RuleKind>(column);
    for (const std::string& name : names_in(row.cell(column), kind)) {
      rules.push_back({kind, name, payer, validity});
    }
  }
  if (rules.empty()) throw row.error("no user, group, account or member is named");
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

}  // namespace

SheetColumns payer_rule_columns() {
  return {{"payer", {"payername"}},
          {"user", {"users", "username", "login"}},
          {"group", {"groups", "groupname"}},
          {"account", {"accounts", "project"}},
          {"member", {"members"}},
          {"member_group", {"membergroups"}},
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
        throw row.error(
            fmt::format("{} has another payer or end on line {}", rule.subject(), line));
      }
    }
  }
  return rules;
}

SheetColumns node_size_columns() {
  return {{"host", {"hosts", "hostname", "node", "nodes", "name"}},
          {"cores", {"slots", "np", "ncpus", "cpus"}},
          {"cluster", {}},
          {"from", {"fromdate", "start", "startdate"}}};
}

std::vector<NodeSize> node_sizes_in(const Sheet& sheet, const Calendar& calendar, DateOrder order) {
  std::vector<NodeSize> sizes;
  std::map<std::tuple<std::string, std::string, std::int64_t>, std::int64_t> cores_by_node;
  for (const SheetRow& row : sheet.rows) {
    if (is_total(row.cell("host"))) continue;
    NodeSize size{.cluster = row.cell("cluster"),
                  .cores = parse_fixed(row.cell("cores"), 0).value_or(0),
                  .since = validity_in(row, calendar, order).period.begin};
    const std::vector<std::string> hosts = hosts_in_row(row);
    if (size.cores < 1 || size.cores > kMostCores) {
      throw row.error(fmt::format("'{}' is not a number of cores", row.cell("cores")));
    }
    for (const std::string& host : hosts) {
      size.host = host;
      const auto [entry, is_new] =
          cores_by_node.try_emplace({size.cluster, size.host, size.since}, size.cores);
      if (entry->second != size.cores) throw row.error(size.host + " has another size above");
      if (is_new) sizes.push_back(size);
    }
    if (sizes.size() > kMostListedSizes) {
      throw row.error(fmt::format("a list may have {} sizes at most", kMostListedSizes));
    }
  }
  return sizes;
}

}  // namespace jobmeter
