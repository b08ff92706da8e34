#include "reconciler/charging/moves.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "reconciler/model/wording.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostOpenMonthsNamed = 6;

// By payer and unit.
using Differences = std::map<std::pair<std::string, std::string>, Cost>;

// "owls -10.00 EUR, physics +5.00 EUR"
std::string differences_text(const Differences& differences, const Currency& currency) {
  std::vector<std::string> texts;
  for (const auto& [whose, difference] : differences) {
    const auto& [payer, unit] = whose;
    texts.push_back(fmt::format("{} {}{} {}", payer, difference.parts < 0 ? "" : "+",
                                format_in_unit(difference, unit, currency),
                                unit.empty() ? currency.code : unit));
  }
  return first_few(texts);
}

}  // namespace

MonthTotals month_totals(const Database& database, const std::string& first_month) {
  const Currency currency = stored_currency(database).value_or(Currency());
  MonthTotals totals{first_month};
  for (const auto& [whose, minor] : amounts_by_month_of_use(database, first_month)) {
    totals.amounts[{whose.first, whose.second}] = cost_of_minor(minor, currency.decimals);
  }
  for_each_day_use(database, first_month, [&](const DayUse& use) {
    if (use.unit != currency.code)
      totals.amounts[{month_of(use.date), use.payer, use.unit}] += use.amount;
  });
  return totals;
}

std::vector<Move> moves_since(const Database& database, const MonthTotals& before) {
  auto after = month_totals(database, before.first_month).amounts;
  for (const auto& [key, amount] : before.amounts) after.try_emplace(key);
  std::vector<Move> moves;
  for (const auto& [key, amount] : after) {
    const auto found = before.amounts.find(key);
    const Cost old = found == before.amounts.end() ? Cost() : found->second;
    if (old != amount) moves.push_back({key, old, amount});
  }
  return moves;
}

std::string format_in_unit(Cost amount, const std::string& unit, const Currency& currency) {
  return format_amount(amount, unit.empty() ? currency.decimals : 3);
}

std::vector<std::string> describe_moves(const Database& database, const std::vector<Move>& moves) {
  const Currency currency = stored_currency(database).value_or(Currency());
  const std::string last_closed = closed_through(database);
  std::set<std::string> open_months;
  for (const Move& move : moves) {
    if (move.month > last_closed) open_months.insert(move.month);
  }
  const std::string span =
      open_months.size() > kMostOpenMonthsNamed
          ? fmt::format("{} to {}", *open_months.begin(), *open_months.rbegin())
          : "";
  std::map<std::string, Differences> by_month;
  for (const Move& move : moves) {
    const std::string& month = move.month > last_closed && !span.empty() ? span : move.month;
    by_month[month][{move.payer, move.unit}].parts += move.after.parts - move.before.parts;
  }
  std::vector<std::string> sentences;
  for (const auto& [month, differences] : by_month) {
    const std::string text = differences_text(differences, currency);
    sentences.push_back(month > last_closed
                            ? fmt::format("{}: {}.", month, text)
                            : fmt::format("{} is closed, and is adjusted in {}: {}.", month,
                                          month_after(last_closed), text));
  }
  return sentences;
}

}  // namespace jobmeter
