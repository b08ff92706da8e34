#include "reconciler/billing/grant.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace jobmeter {
namespace {

// "500 SU a month"
std::string amount_text(Cost amount, const std::string& unit, Recurrence recurrence) {
  return fmt::format("{} {}{}", format_amount(amount), unit, how_often(recurrence));
}

std::string days_text(const Validity& validity) {
  return "from " + validity.from + (validity.until.empty() ? "" : " to " + validity.until);
}

}  // namespace

std::string how_often(Recurrence recurrence) {
  const auto* name = std::ranges::find(kRecurrences, recurrence, &RecurrenceName::recurrence);
  return name == kRecurrences.end() ? "" : fmt::format(" a {}", name->period);
}

std::string Grant::last_day(std::string_view date) const {
  std::string last = validity.until;
  for (const GrantEntry& entry : entries) {
    if (!last.empty() && !entry.revoked && entry.date <= date) last = std::max(last, entry.until);
  }
  return last;
}

void check_terms(const GrantTerms& terms) {
  if (terms.carry < 0 || terms.carry > kMostCarry)
    throw std::invalid_argument(fmt::format("carry is a number of periods up to {}", kMostCarry));
  if (terms.carry > 0 && !terms.recurs())
    throw std::invalid_argument("carry goes only with a monthly, quarterly or yearly grant");
}

std::string describe(const Grant& grant) {
  return fmt::format("grant {}: {} for {}{}, {}", grant.id,
                     amount_text(grant.amount, grant.unit, grant.recurrence), grant.payer,
                     grant.shared ? " and those below it" : "", days_text(grant.validity));
}

std::string describe(const Limit& limit) {
  return fmt::format("limit {}: {} for {}{}, {}", limit.id,
                     amount_text(limit.amount, limit.unit, limit.recurrence),
                     limit.user.empty() ? "" : limit.user + " in ", limit.payer,
                     days_text(limit.validity));
}

std::string describe(const UnitPrice& price) {
  std::string text = fmt::format("price {}: ", price.id);
  if (!price.payer_class.empty()) text += fmt::format("class {}, ", price.payer_class);
  if (price.above > Cost())
    text += fmt::format("above {} {} a year, ", format_amount(price.above), price.unit);
  return text + "from " + price.from_month;
}

}  // namespace jobmeter
