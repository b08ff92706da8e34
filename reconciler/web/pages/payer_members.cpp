#include "reconciler/web/pages/payer_members.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "reconciler/billing/list_price.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/balance_cards.h"
#include "reconciler/web/pages/frame.h"

namespace jobmeter {
namespace {

ReportTable use_table(Column key, const std::map<std::string, MonthUse>& uses,
                      const MonthUse& total, const Policy& policy,
                      const std::function<std::string(const std::string&)>& url_of) {
  const Currency& currency = policy.currency;
  const bool bills = total.usage.runs > total.usage.unbilled_runs;
  ReportTable table{{std::move(key),
                     {"runs", "Runs"},
                     {"core_hours", "Core hours held"},
                     {"billed_core_hours", bills ? "Core hours billed" : ""},
                     {"cost", total.usage.cost ? currency.code : ""}}};
  for (const auto& [unit, any] : total.units) table.columns.emplace_back("cost_" + unit, unit);
  const auto cells = [&](Cell name, const MonthUse& use) {
    const Usage& usage = use.usage;
    std::vector<Cell> row = {std::move(name), usage.runs,
                             hours_cell(usage.runs == 0 ? 0 : usage.core_s.value),
                             hours_cell(usage.charged_core_s), cost_cell(usage.cost, currency)};
    for (const auto& [unit, any] : total.units) {
      const auto found = use.units.find(unit);
      row.push_back(found == use.units.end()
                        ? Cell()
                        : amount_cell(found->second, 2)
                              .shown_as(amount_for_people(found->second, unit, currency)));
    }
    return row;
  };
  std::vector<const std::pair<const std::string, MonthUse>*> largest_first;
  largest_first.reserve(uses.size());
  for (const auto& entry : uses) largest_first.push_back(&entry);
  std::ranges::stable_sort(largest_first, std::greater(),
                           [](const auto* one) { return one->second.usage.core_s.or_zero(); });
  for (const auto* one : largest_first)
    table.rows.push_back(cells(Cell(one->first).linked_to(url_of(one->first)), one->second));
  table.total = cells("Total", total);
  return table;
}

std::string explain_month_use(const PayerUse& use, const Policy& policy) {
  std::string text = "By the runs that ended in that month";
  if (use.total.usage.runs == use.total.usage.unbilled_runs) return text + ".";
  return fmt::format(
      "{}, at today's rates. Billed hours count whole nodes where those are charged, and leave out "
      "runs that are not billed. {}",
      text, policy.has_price() ? kUnitsValuedNote : "");
}

Html groups_note(const Request& request, const std::string& payer) {
  std::vector<std::string> groups;
  for (const PayerRule& rule :
       policy_of(request.database()).payers.rules_naming(payer, request.now)) {
    if (rule.kind == RuleKind::kGroup || rule.kind == RuleKind::kMemberGroup)
      groups.push_back(rule.name);
  }
  if (groups.empty()) return {};
  return html_note(
      fmt::format("Groups whose users may charge it today: {}.", fmt::join(groups, ", ")));
}

}  // namespace

ReportTable members_table(const Request& request, const std::string& payer,
                          const std::string& month, const PayerUse& use) {
  return use_table({"user", "User"}, use.by_user, use.total, policy_of(request.database()),
                   [&](const std::string& user) {
                     return page_url(request, "/jobs",
                                     {{"payer", {payer}}, {"user", {user}}, {"month", {month}}});
                   });
}

Html use_sections(const Request& request, const std::string& payer, const std::string& month,
                  const PayerUse& use) {
  const Policy& policy = policy_of(request.database());
  const bool has_others = use.by_payer.size() > use.by_payer.count(payer);
  const auto link = [&](const std::string& other, const char* text) {
    return html_link(payer_url(request, payer, {{"month", {other}}}) + "#members", text);
  };
  const auto shown = [](const ReportTable& table) {
    return html_table(table.columns, table.rows_and_total(), "totalled");
  };
  Html members = html(
      "<nav class=\"pager\" aria-label=\"Months\">{}<b>{}</b>{}{}</nav>\n",
      link(month_before(month), "← Earlier"), month,
      month < request.database().calendar().month(request.now) ? link(month_after(month), "Later →")
                                                               : Html(),
      use.by_user.empty()
          ? Html()
          : html_link(payer_url(request, payer, {{"month", {month}}, {"format", {"csv"}}}),
                      "Download as CSV"));
  members +=
      use.by_user.empty()
          ? empty_state(has_others ? "No job of it, or of a payer below it, ended in this month."
                                   : "No job of it ended in this month.",
                        "Try another month.")
          : shown(members_table(request, payer, month, use)) +
                html_note(explain_month_use(use, policy));
  Html all =
      html_section("members", has_others ? "Members, with those of the payers below it" : "Members",
                   members + groups_note(request, payer));
  if (!has_others) return all;
  return all + html_section("below", fmt::format("Payers below it, {}", month),
                            shown(use_table({"payer", "Payer"}, use.by_payer, use.total, policy,
                                            [&](const std::string& name) {
                                              return payer_url(request, name, {{"month", {month}}});
                                            })));
}

}  // namespace jobmeter
