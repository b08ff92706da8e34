#include "reconciler/billing/money.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <stdexcept>

#include "parsers/values.h"

namespace jobmeter {
namespace {

constexpr int kPriceDecimals = 9;
constexpr std::int64_t kPriceCeiling = 10'000'000'000'000'000;  // Keeps any cost within 128 bits.
constexpr std::int64_t kPartsPerBillionth = kCountsPerUnit[kKwh];
constexpr std::size_t kMostDigits = 18;

std::int64_t power_of_ten(int exponent) {
  std::int64_t power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

[[noreturn]] void refuse_amount() {
  throw std::overflow_error("an amount is too large to bill; check the rates for a wrong price");
}

// Halves go away from zero, so that a reversal mirrors what it reverses.
std::int64_t rounded_quotient(__int128 dividend, __int128 divisor) {
  const __int128 size = ((dividend < 0 ? -dividend : dividend) + divisor / 2) / divisor;
  if (size > std::numeric_limits<std::int64_t>::max()) refuse_amount();
  return static_cast<std::int64_t>(dividend < 0 ? -size : size);
}

}  // namespace

std::optional<Price> parse_price(std::string_view text) {
  const auto billionths = parse_fixed(text, kPriceDecimals);
  if (!billionths || *billionths < 0 || *billionths >= kPriceCeiling) return std::nullopt;
  return Price{*billionths};
}

std::string format_price(Price price) {
  std::string text = format_fixed(price.billionths, kPriceDecimals);
  text.erase(std::max(text.find_last_not_of('0'), text.find('.') + 2) + 1);
  return text;
}

Cost cost_of(Item item, std::int64_t count, Price price) {
  return {__int128{count} * price.billionths * (kPartsPerBillionth / kCountsPerUnit[item])};
}

std::int64_t rounded(Cost cost, int decimals) {
  return rounded_quotient(cost.parts,
                          __int128{kPartsPerBillionth} * power_of_ten(kPriceDecimals - decimals));
}

Cost cost_of_minor(std::int64_t minor, int decimals) {
  return {__int128{minor} * kPartsPerBillionth * power_of_ten(kPriceDecimals - decimals)};
}

std::string format_fixed(std::int64_t value, int decimals) {
  if (decimals == 0) return std::to_string(value);
  const std::int64_t one = power_of_ten(decimals);
  return fmt::format("{}{}.{:0{}}", value < 0 ? "-" : "", std::abs(value / one),
                     std::abs(value % one), decimals);
}

std::optional<std::int64_t> parse_fixed(std::string_view text, int decimals) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const std::size_t point = std::min(text.find('.'), text.size());
  std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  if (point == 0 && fraction.empty()) return std::nullopt;
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  if (fraction.size() > static_cast<std::size_t>(decimals)) return std::nullopt;

  const std::string digits = fmt::format("0{}{:0<{}}", text.substr(0, point), fraction, decimals);
  if (digits.size() > kMostDigits + 1 || digits.find_first_not_of("0123456789") != digits.npos) {
    return std::nullopt;
  }
  const std::int64_t size = parse_integer(digits).value_or(0);
  return negative ? -size : size;
}

std::string format_quantity(Item item, std::int64_t count, int decimals) {
  return format_fixed(
      rounded_quotient(__int128{count} * power_of_ten(decimals), kCountsPerUnit[item]), decimals);
}

std::int64_t checked_sum(std::int64_t one, std::int64_t other) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(one, other, &sum)) refuse_amount();
  return sum;
}

std::optional<Currency> currency_named(std::string_view code) {
  constexpr std::string_view kWithoutDecimals =
      "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF";
  constexpr std::string_view kWithThreeDecimals = "BHD IQD JOD KWD LYD OMR TND";
  Currency currency{std::string(code)};
  for (char& letter : currency.code) {
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    if (letter < 'A' || letter > 'Z') return std::nullopt;
  }
  if (currency.code == "SU") return currency;
  if (currency.code.size() != 3) return std::nullopt;
  if (kWithoutDecimals.find(currency.code) != std::string_view::npos) currency.decimals = 0;
  if (kWithThreeDecimals.find(currency.code) != std::string_view::npos) currency.decimals = 3;
  return currency;
}

}  // namespace jobmeter
