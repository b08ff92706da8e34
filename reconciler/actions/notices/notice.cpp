#include "reconciler/actions/notices/notice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "common/run_program.h"
#include "parsers/text.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/output/paragraph.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMailWidth = 74;

}  // namespace

void NoticeText::leave_a_gap() {
  if (!text_.empty()) text_ += '\n';
}

void NoticeText::paragraph(std::string_view text) {
  leave_a_gap();
  text_ += wrapped(text, kMailWidth);
}

void NoticeText::lines(const std::vector<std::string>& texts) {
  if (!texts.empty()) leave_a_gap();
  for (const std::string& text : texts) text_ += wrapped(text, kMailWidth);
}

void NoticeText::list_item(std::string_view text) {
  leave_a_gap();
  text_ += wrapped(text, kMailWidth, "- ");
}

void NoticeText::count_the_rest(std::size_t all, std::size_t most_listed) {
  if (all > most_listed) list_item(fmt::format("And {} more.", all - most_listed));
}

void NoticeText::more_of_item(std::string_view text) { text_ += wrapped(text, kMailWidth, "  "); }

void NoticeText::line_to_copy(std::string_view text) { text_ += "  " + printable(text) + '\n'; }

void NoticeText::append(const NoticeText& more) {
  leave_a_gap();
  text_ += more.text_;
}

std::string amount_in_words(Cost amount, std::string_view unit, const Currency& currency) {
  // A half cent must not be rounded down for the few parts that its days have lost.
  if (unit == currency.code) amount += kNextToNothing;
  return fmt::format("{} {}", amount_for_people(amount, unit, currency), unit);
}

std::string job_in_words(const Database& database, std::string_view job_id,
                         const std::string& cluster, const std::string& job_name) {
  return fmt::format("{}{}{}", job_id, database.clusters().size() > 1 ? " on " + cluster : "",
                     job_name.empty() ? "" : fmt::format(" ({})", job_name));
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-' || c == '/';
  };
  return std::ranges::all_of(word, is_plain) ? word : sh_quoted(word);
}

std::vector<std::string> nearest_managers(const Payers& payers, const std::string& payer,
                                          std::int64_t now) {
  std::vector<std::string> managers = payers.managers_of(payer, now);
  for (const std::string& above : payers.ancestors_of(payer, now)) {
    if (managers.empty()) managers = payers.managers_of(above, now);
  }
  return managers;
}

void Worth::add(std::string_view unit, Cost amount, const Currency& currency) {
  if (amount >= kNextToNothing)
    (unit == currency.code ? charged_money : units[std::string(unit)]) += amount;
}

void Worth::add(const Worth& other) {
  charged_money += other.charged_money;
  for (const auto& [unit, amount] : other.units) units[unit] += amount;
}

bool Worth::is_nothing(const Currency& currency) const {
  return rounded(money.value_or(Cost()), currency.decimals) == 0 &&
         std::ranges::all_of(units, [](const auto& one) { return rounded(one.second, 2) == 0; });
}

std::string Worth::text(const Currency& currency) const {
  std::vector<std::string> parts;
  if (units.empty() || rounded(charged_money, currency.decimals) != 0)
    parts.push_back(amount_in_words(charged_money, currency.code, currency));
  for (const auto& [unit, amount] : units) parts.push_back(amount_in_words(amount, unit, currency));
  return fmt::format(
      "{}{}", fmt::join(parts, " and "),
      values_units() ? fmt::format(", {}worth {}", parts.size() > 1 ? "together " : "",
                                   amount_in_words(money.value_or(Cost()), currency.code, currency))
                     : "");
}

nlohmann::json Worth::facts(const Currency& currency) const {
  nlohmann::json amounts = nlohmann::json::object();
  for (const auto& [unit, amount] : units) amounts[unit] = amount.units();
  if (is_told_by_money() || charged_money > Cost())
    amounts[currency.code] = money.value_or(Cost()).units();
  return amounts;
}

}  // namespace jobmeter
