#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reconciler/answers/balances.h"
#include "reconciler/answers/invoices.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/output/charts.h"
#include "reconciler/output/invoice_writers.h"
#include "reconciler/output/statement_page.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/balance_cards.h"
#include "reconciler/web/pages/forms.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"
#include "reconciler/web/pages/payer_members.h"
#include "reconciler/web/pages/storage.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostBurnDownBars = 60;
constexpr std::size_t kMostHistoryLines = 15;

Statement statement_of_year(const Request& request, const std::string& payer,
                            const std::string& month) {
  const Policy& policy = policy_of(request.database());
  const std::string first = first_month_of_period(month, 12, policy.site.year_starts);
  return statement_of(request.database(), policy, payer, first, months_later(first, 11));
}

class PayerPage {
 public:
  PayerPage(const Request& request, const std::string& payer)
      : request_(request),
        database_(request.database()),
        policy_(policy_of(database_)),
        payer_(payer),
        balances_(balances_of(database_, policy_, PayerNames{payer}, now_)),
        is_department_(policy_.payers.ever_below(payer).size() > 1) {}

  // By default, the month of the latest run.
  std::string month() const {
    if (const auto given = month_parameter(request_, "month")) return *given;
    return database_.calendar().month(latest_end_seen(request_, payer_));
  }

  Html body() const {
    const std::vector<std::string> managers = policy_.payers.managers_of(payer_, now_);
    const bool in_full = request_.scope().sees_all_of(payer_);
    Html all =
        html_header("Payer", payer_,
                    managers.empty() ? "" : fmt::format("Managed by {}", fmt::join(managers, ", ")),
                    links(in_full));
    const std::string shown_month = in_full ? month() : "";
    const PayerUse use = in_full ? use_under(database_, payer_, shown_month, now_) : PayerUse();
    Caveats caveats = caveats_on_recent_runs(database_, now_);
    std::ranges::copy_if(use.caveats, std::back_inserter(caveats),
                         [&, known = caveats](const std::string& one) {
                           return std::ranges::count(known, one) == 0;
                         });
    all += html_caveats(caveats) + html_section("balances", "Balance", balances());
    if (!in_full) return all + html_note("Its managers can also see its members and invoices.");
    for (const Balance& balance : balances_.balances) {
      if (balance.limit == nullptr) all += burn_down_section(balance);
    }
    return all + history_section() + use_sections(request_, payer_, shown_month, use) +
           payer_storage_sections(request_, payer_) + statement_section(shown_month) +
           invoices_section();
  }

 private:
  Html links(bool in_full) const {
    const QueryParameters whose = {{"payer", {payer_}}};
    return html(
        "<p>{} · {}</p>",
        html_link(page_url(request_, "/jobs", whose), in_full ? "Its jobs" : "Your jobs for it"),
        html_link(page_url(request_, "/reports", whose), in_full ? "Its report" : "Their report"));
  }

  Html balances() const {
    if (!balances_.balances.empty())
      return html_caveats(balances_.caveats) + balance_cards(request_, balances_.balances, false);
    return empty_state(is_department_ ? "It has no grant and no limit of its own."
                                      : "It has no grant and no limit.",
                       request_.scope().is_administrator
                           ? "`jobmeter allocation grant` gives it one."
                           : "Your administrator can give it one.");
  }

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

  // Of the site's year that the month is in.
  Html statement_section(const std::string& month) const {
    if (!is_department_ || policy_.rates.empty()) return {};
    const Statement statement = statement_of_year(request_, payer_, month);
    ReportTable table = statement_table(statement, policy_.currency);
    for (std::size_t i = 0; i < statement.invoices.size(); ++i) {
      const Invoice& invoice = statement.invoices[i];
      table.rows[i].front().link =
          payer_url(request_, invoice.payer, {{"invoice", {invoice.month}}});
    }
    return html_section(
        "statement",
        fmt::format("Statement for {} to {}", statement.from_month, statement.to_month),
        table.rows.empty()
            ? html_note("Neither it nor a payer below it has an invoice in these months.")
            : html_note(fmt::format("Its invoices and those of the payers below it, in {}. Open "
                                    "ones may still change.",
                                    policy_.currency.code)) +
                  html_table(table.columns, table.rows_and_total(), "totalled") +
                  html_note(html_link(
                      payer_url(request_, payer_, {{"statement", {month}}, {"format", {"csv"}}}),
                      "Download as CSV")));
  }

  Html invoices_section() const {
    std::vector<std::vector<Cell>> rows;
    for (const std::string& month : invoiced_months(database_)) {
      for_each_stored_invoice(database_, month, payer_, [&](const Invoice& invoice) {
        rows.push_back({Cell(month).linked_to(payer_url(request_, payer_, {{"invoice", {month}}})),
                        invoice.number ? Cell("No. " + invoice.reference) : Cell(),
                        closing_of(month, policy_) ? "closed" : "open",
                        money_cell(invoice.due_minor(), policy_.currency)});
      });
    }
    if (rows.empty() && is_department_) return {};
    std::ranges::reverse(rows);
    return html_section("invoices", is_department_ ? "Its own invoices" : "Invoices",
                        rows.empty() ? empty_state("There is no invoice yet.",
                                                   "One is opened when a job is charged to it.")
                                     : html_table({"Month", "Invoice", "Status",
                                                   fmt::format("Due ({})", policy_.currency.code)},
                                                  rows));
  }

  const Request& request_;
  const Database& database_;
  const Policy& policy_;
  const std::string& payer_;
  const std::int64_t now_ = request_.now;
  const Balances balances_;
  const bool is_department_;
};

Response answer_invoice(const Request& request, const std::string& payer, const std::string& month,
                        bool is_csv) {
  refuse_parameters(request, {"month", "statement"}, "'invoice'");
  const Policy& policy = policy_of(request.database());
  const MonthInvoices found = request.scope().sees_all_of(payer)
                                  ? invoices_of(request.database(), policy, month, payer)
                                  : MonthInvoices();
  if (found.invoices.empty())
    throw HttpError(404, fmt::format("there is no invoice for {} in {}", payer, month));
  if (is_csv) {
    return csv_download(request,
                        {"invoice", {{"month", {month}}, {"payer", {payer}}, {"add-up", {""}}}},
                        fmt::format("invoice-{}-{}", payer, month));
  }
  const Html links =
      html("<nav class=\"pager\" aria-label=\"Invoice\">{}{}</nav>\n",
           html_link(payer_url(request, payer), "← " + payer),
           html_link(payer_url(request, payer, {{"invoice", {month}}, {"format", {"csv"}}}),
                     "Download it run by run, as CSV"));
  const InvoiceSetting setting{.policy = policy,
                               .calendar = request.database().calendar(),
                               .month = month,
                               .closed = found.closed,
                               .annexes = annexes_of(request.database(), policy, found)};
  return framed_page(request, "/payers", fmt::format("Invoice for {}, {}", payer, month),
                     links + html_caveats(found.caveats) +
                         html("<article class=\"invoice\">\n{}</article>\n",
                              html_invoice(found.invoices.front(), setting)));
}

}  // namespace

Response answer_payer(const Request& request) {
  const std::string& payer = request.names.at(0);
  const Database& database = request.database();
  const bool is_csv = parameter_among(request, "format", {"csv", "html"}) == "csv";
  if (const auto month = month_parameter(request, "invoice"))
    return answer_invoice(request, payer, *month, is_csv);
  if (!known_payers(database).contains(payer))
    throw HttpError(404, fmt::format("there is no payer {}", payer));
  if (!request.scope().sees_all_of(payer))
    refuse_parameters(request, {"month", "statement", "format"}, "a payer that you do not manage");
  if (const auto month = month_parameter(request, "statement")) {
    if (!is_csv || request.parameter("month"))
      throw HttpError(400, "'statement' goes only with format=csv");
    const Statement statement = statement_of_year(request, payer, *month);
    return download(
        statement_table(statement, policy_of(database).currency), Format::kCsv,
        fmt::format("statement-{}-{}-to-{}", payer, statement.from_month, statement.to_month));
  }
  const PayerPage page(request, payer);
  if (!is_csv) return framed_page(request, "/payers", payer, page.body());
  const std::string month = page.month();
  return download(
      members_table(request, payer, month, use_under(database, payer, month, request.now)),
      Format::kCsv, fmt::format("members-{}-{}", payer, month));
}

}  // namespace jobmeter
