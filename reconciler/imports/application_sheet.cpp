#include "reconciler/imports/application_sheet.h"

#include <fmt/format.h>

#include <algorithm>

namespace jobmeter {
namespace {

// Other tools' lists have these, which would fit nothing here.
bool looks_like_regular_expression(std::string_view pattern) {
  return pattern.starts_with('^') || pattern.starts_with(".*") || pattern.ends_with('$') ||
         pattern.find('|') != std::string_view::npos;
}

ApplicationRule application_rule_in(const SheetRow& row) {
  constexpr std::size_t kLongestCellBytes = 256;
  ApplicationRule rule{row.cell("pattern"), row.cell("application")};
  if (rule.pattern.empty()) throw row.error("there is no pattern");
  if (rule.application.empty())
    throw row.error(fmt::format("'{}' has no application", rule.pattern));
  if (std::max(rule.pattern.size(), rule.application.size()) > kLongestCellBytes)
    throw row.error(fmt::format("a cell has over {} bytes", kLongestCellBytes));
  if (looks_like_regular_expression(rule.pattern)) {
    throw row.error(fmt::format(
        "'{}' looks like a regular expression; use the shell's wildcards, as in gmx_*, and a row "
        "for each choice",
        rule.pattern));
  }
  return rule;
}

}  // namespace

SheetColumns application_columns() {
  return {{"pattern", {"path", "program", "executable"}},
          {"application", {"name", "app", "software"}},
          // So that what `application list` wrote can be edited and read back.
          {kUnreadColumns, {"source", "runs", "users", "corehours"}}};
}

ApplicationRules application_rules_in(const Sheet& sheet) {
  if (sheet.rows.size() > kMostApplicationRules)
    throw std::runtime_error(fmt::format("there are over {} rules", kMostApplicationRules));
  ApplicationRules rules;
  for (const SheetRow& row : sheet.rows) {
    ApplicationRule rule = application_rule_in(row);
    const auto earlier = std::ranges::find(rules, rule.pattern, &ApplicationRule::pattern);
    if (earlier == rules.end()) {
      rules.push_back(std::move(rule));
    } else if (*earlier != rule) {
      throw row.error(
          fmt::format("an earlier row gives '{}' to {}", rule.pattern, earlier->application));
    }
  }
  return rules;
}

}  // namespace jobmeter
