#include "reconciler/billing/grant.h"

#include <fmt/format.h>

namespace jobmeter {

std::string describe(const Grant& grant) {
  return fmt::format("grant {}: {} {}{} for {}, from {}{}", grant.id, format_amount(grant.amount),
                     grant.unit, grant.monthly ? " a month" : "", grant.payer, grant.validity.from,
                     grant.validity.until.empty() ? "" : " to " + grant.validity.until);
}

std::string describe(const UnitPrice& price) {
  std::string text = fmt::format("price {}: ", price.id);
  if (!price.payer_class.empty()) text += fmt::format("class {}, ", price.payer_class);
  if (price.above > Cost())
    text += fmt::format("above {} {} a year, ", format_amount(price.above), price.unit);
  return text + "from " + price.from_month;
}

}  // namespace jobmeter
