#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reconciler/analysis/usage.h"
#include "reconciler/answers/balances.h"
#include "reconciler/answers/invoices.h"
#include "reconciler/charging/priced_runs.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/output/charts.h"
#include "reconciler/output/invoice_writers.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/balance_cards.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"
#include "reconciler/web/pages/storage.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostBurnDownBars = 60;
constexpr std::size_t kMostHistoryLines = 15;

struct MemberUse {
  std::int64_t runs = 0;
  Sum core_s;
  std::map<std::string, Cost> amounts;  // By unit.
};

class PayerPage {
 public:
  PayerPage(const Request& request, const std::string& payer)
      : request_(request),
        database_(request.database()),
        policy_(policy_of(database_)),
        payer_(payer),
        rules_(policy_.payers.rules_naming(payer, now_)),
        balances_(balances_of(database_, policy_, PayerNames{payer}, now_).balances),
        last_use_(last_day_of_use(database_, payer)) {}

  // An administrator's scope has every name in it.
  bool exists() const {
    return !request_.scope().is_administrator || !rules_.empty() || !last_use_.empty() ||
           !balances_.empty() || has_invoice_to(database_, payer_) ||
           std::ranges::count(policy_.grants, payer_, &Grant::payer) > 0;
  }

  Html body() const {
    const std::vector<std::string> managers = policy_.payers.managers_of(payer_, now_);
    const bool in_full = request_.scope().sees_all_of(payer_);
    Html all =
        html_header("Payer", payer_,
                    managers.empty() ? "" : fmt::format("Managed by {}", fmt::join(managers, ", ")),
                    html("<p>{}</p>", html_link(page_url(request_, "/jobs", {{"payer", {payer_}}}),
                                                in_full ? "Its jobs" : "Your jobs for it")));
    all += html_section(
        "balances", "Balance",
        balances_.empty()
            ? empty_state("It has no grant and no limit.",
                          "Your administrator can give it one, with `jobmeter allocation grant`.")
            : balance_cards(request_, balances_, false));
    if (!in_full) return all + html_note("Its managers can also see its members and invoices.");
    for (const Balance& balance : balances_) {
      if (balance.limit == nullptr) all += burn_down_section(balance);
    }
    return all + history_section() + html_section("members", "Members", members()) +
           payer_storage_sections(request_, payer_) + payers_below() +
           html_section("invoices", "Invoices", invoices());
  }

 private:
  Html history_section() const {
    std::vector<BalanceChange> changes = history_of(database_, policy_, payer_, now_);
    std::ranges::reverse(changes);
    std::vector<std::vector<Cell>> rows;
    std::map<std::string, std::size_t> shown;  // By unit.
    for (const BalanceChange& change : changes) {
      if (++shown[change.unit] > kMostHistoryLines) continue;
      const auto cell = [&](Cost amount) {
        return Cell::number(amount_for_people(amount, change.unit, policy_.currency));
      };
      rows.push_back({change.date, change.description,
                      change.amount ? cell(*change.amount) : Cell(), cell(change.balance),
                      change.unit});
    }
    if (rows.empty()) return {};
    const Html more =
        rows.size() == changes.size()
            ? Html()
            : html_note(html_sentence(
                  "These are the latest lines. `jobmeter allocation history` has them all."));
    return html_section("history", "History",
                        html_table({"Date", "What", "Change", "Balance", "Unit"}, rows) + more);
  }

  Html burn_down_section(const Balance& balance) const {
    const std::vector<DayLeft> days = burn_down_of(database_, policy_, balance, now_);
    if (days.empty()) return {};
    // Today is always among those that are drawn.
    const std::size_t stride = (days.size() + kMostBurnDownBars - 1) / kMostBurnDownBars;
    const auto past =
        static_cast<std::size_t>(std::ranges::count(days, false, &DayLeft::is_forecast));
    std::vector<Bar> bars;
    for (std::size_t i = (past - 1) % stride; i < days.size(); i += stride) {
      const double left = days[i].left.units();
      bars.push_back({days[i].date,
                      {days[i].is_forecast ? 0 : std::max(left, 0.0),
                       days[i].is_forecast ? left : 0, std::max(-left, 0.0)}});
    }
    return html_section("burn-down-" + url_encoded(balance.unit),
                        fmt::format("{} left, over time", balance.unit),
                        standing_bars({{"Left at the day's end", "measured"},
                                       {fmt::format("Forecast, at the pace of the last {}",
                                                    counted(balance.pace_days, "day")),
                                        "estimated"},
                                       {"Used beyond the grants", "slow"}},
                                      bars, 5));
  }

  // Those that a rule names are there even if they ran nothing.
  std::map<std::string, MemberUse> use_by_member(Period ended) const {
    std::map<std::string, MemberUse> uses;
    for (const PayerRule& rule : rules_) {
      if (rule.kind == RuleKind::kUser || rule.kind == RuleKind::kMember) uses[rule.name];
    }
    for_each_priced_run(database_, ended, policy_,
                        [&](const BillableRun& run, const Charge& charge) {
                          if (charge.terms.payer != payer_) return;
                          MemberUse& use = uses[std::string(run.user)];
                          ++use.runs;
                          if (run.core_s) use.core_s.add(static_cast<double>(*run.core_s));
                          for (const auto& [unit, amount] : amounts_of(charge, policy_))
                            use.amounts[std::string(unit)] += amount;
                        });
    return uses;
  }

  Html members_table(const std::map<std::string, MemberUse>& uses, const std::string& month) const {
    std::map<std::string, Cost> units;
    for (const auto& [user, use] : uses) units.insert(use.amounts.begin(), use.amounts.end());
    std::vector<Column> columns = {"User", "Runs", "Core hours"};
    for (const auto& [unit, any] : units) columns.emplace_back(unit);
    std::vector<std::pair<std::string, MemberUse>> largest_first(uses.begin(), uses.end());
    std::ranges::stable_sort(largest_first, std::greater(),
                             [](const auto& one) { return one.second.core_s.or_zero(); });
    std::vector<std::vector<Cell>> rows;
    for (auto& [user, use] : largest_first) {
      const QueryParameters jobs = {{"payer", {payer_}}, {"user", {user}}, {"month", {month}}};
      rows.push_back({Cell(user).linked_to(page_url(request_, "/jobs", jobs)), use.runs,
                      use.core_s.value || use.runs == 0
                          ? Cell::decimal(use.core_s.or_zero() / kSecondsPerHour, 1)
                          : Cell()});
      for (const auto& [unit, any] : units)
        rows.back().push_back(
            Cell::number(amount_for_people(use.amounts[unit], unit, policy_.currency)));
    }
    return html_table(columns, rows) + html_note("By the runs that ended in that month.");
  }

  Html members() const {
    const Calendar& calendar = database_.calendar();
    const std::string month =
        month_parameter(request_, "month")
            .value_or(last_use_.empty() ? calendar.month(now_) : month_of(last_use_));
    const auto link = [&](const std::string& other, const char* text) {
      return html_link(payer_url(request_, payer_, {{"month", {other}}}) + "#members", text);
    };
    Html all = html("<nav class=\"pager\" aria-label=\"Months\">{}<b>{}</b>{}</nav>\n",
                    link(month_before(month), "← Earlier"), month,
                    month < calendar.month(now_) ? link(month_after(month), "Later →") : Html());
    const auto uses = use_by_member(month_period(calendar, month));
    all += uses.empty()
               ? empty_state("Nobody ran a job for it in this month.", "Try another month.")
               : members_table(uses, month);
    std::vector<std::string> groups;
    for (const PayerRule& rule : rules_) {
      if (rule.kind == RuleKind::kGroup || rule.kind == RuleKind::kMemberGroup)
        groups.push_back(rule.name);
    }
    if (groups.empty()) return all;
    return all +
           html_note(fmt::format("Groups whose users may charge it: {}.", fmt::join(groups, ", ")));
  }

  Html payers_below() const {
    Html links;
    for (const PayerRule& rule : rules_) {
      if (rule.kind == RuleKind::kParent && rule.name == payer_)
        links += html("<li>{}</li>", html_link(payer_url(request_, rule.payer), rule.payer));
    }
    return links.empty() ? links
                         : html_section("below", "Payers below it", html("<ul>{}</ul>\n", links));
  }

  Html invoices() const {
    std::vector<std::vector<Cell>> rows;
    for (const std::string& month : invoiced_months(database_)) {
      for_each_stored_invoice(database_, month, payer_, [&](const Invoice& invoice) {
        rows.push_back({Cell(month).linked_to(payer_url(request_, payer_, {{"invoice", {month}}})),
                        invoice.number ? Cell("No. " + invoice.reference) : Cell(),
                        closing_of(month, policy_) ? "closed" : "open",
                        money_cell(invoice.due_minor(), policy_.currency)});
      });
    }
    if (rows.empty())
      return empty_state("There is no invoice yet.", "One is opened when a job is charged to it.");
    std::ranges::reverse(rows);
    return html_table(
        {"Month", "Invoice", "Status", fmt::format("Due ({})", policy_.currency.code)}, rows);
  }

  const Request& request_;
  const Database& database_;
  const Policy& policy_;
  const std::string& payer_;
  const std::int64_t now_ = request_.now;
  const std::vector<PayerRule> rules_;
  const std::vector<Balance> balances_;
  const std::string last_use_;
};

Response answer_invoice(const Request& request, const std::string& payer,
                        const std::string& month) {
  const Policy& policy = policy_of(request.database());
  const MonthInvoices found = request.scope().sees_all_of(payer)
                                  ? invoices_of(request.database(), policy, month, payer)
                                  : MonthInvoices();
  if (found.invoices.empty())
    throw HttpError(404, fmt::format("there is no invoice for {} in {}", payer, month));
  if (request.parameter("format") == "csv") {
    return csv_download(request,
                        {"invoice", {{"month", {month}}, {"payer", {payer}}, {"detail", {""}}}},
                        fmt::format("invoice-{}.csv", month));
  }
  const Html links =
      html("<nav class=\"pager\" aria-label=\"Invoice\">{}{}</nav>\n",
           html_link(payer_url(request, payer), "← " + payer),
           html_link(payer_url(request, payer, {{"invoice", {month}}, {"format", {"csv"}}}),
                     "Download its runs as CSV"));
  const InvoiceSetting setting{policy, request.database().calendar(), month, found.closed};
  return framed_page(request, "/payers", fmt::format("Invoice for {}, {}", payer, month),
                     links + html("<article class=\"invoice\">\n{}</article>\n",
                                  html_invoice(found.invoices.front(), setting)));
}

}  // namespace

Response answer_payer(const Request& request) {
  const std::string& payer = request.names.at(0);
  if (const auto month = month_parameter(request, "invoice"))
    return answer_invoice(request, payer, *month);
  if (request.scope().sees_balance_of(payer)) {
    const PayerPage page(request, payer);
    if (page.exists()) return framed_page(request, "/payers", payer, page.body());
  }
  throw HttpError(404, fmt::format("there is no payer {}", payer));
}

}  // namespace jobmeter
