#include "reconciler/billing/money.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>
#include <limits>
#include <stdexcept>

#include "parsers/formula.h"
#include "parsers/values.h"

namespace jobmeter {
namespace {

constexpr int kPriceDecimals = 9;
constexpr std::int64_t kPriceCeiling = 10'000'000'000'000'000;  // Keeps any cost within 128 bits.
constexpr std::int64_t kPartsPerBillionth = kCountsPerUnit[kKwh];
constexpr std::int64_t kAmountCeiling = 1'000'000'000'000;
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

// `parts` times a fraction, rounded towards zero.
__int128 scaled_parts(__int128 parts, std::int64_t numerator, std::int64_t denominator) {
  __int128 whole = 0;
  constexpr __int128 kLargest = __int128{1} << 120;
  if (__builtin_mul_overflow(parts / denominator, __int128{numerator}, &whole) || whole > kLargest)
    refuse_amount();
  return whole + parts % denominator * numerator / denominator;
}

std::string without_idle_zeros(std::string number) {
  number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.pop_back();
  return number;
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

Cost cost_of(Measure measure, std::int64_t count, Price price) {
  return {__int128{count} * price.billionths * (kPartsPerBillionth / kCountsPerUnit[measure])};
}

Cost cost_of(Cost quantity, Price price) {
  return {scaled_parts(quantity.parts, price.billionths, power_of_ten(kPriceDecimals))};
}

Cost share_of(Cost amount, Cost part, Cost whole) {
  if (part == whole) return amount;
  for (; whole.parts >> 62 != 0; whole.parts >>= 1) part.parts >>= 1;
  return {scaled_parts(amount.parts, static_cast<std::int64_t>(part.parts),
                       static_cast<std::int64_t>(whole.parts))};
}

std::optional<Cost> cost_of_run(Fraction value) {
  constexpr std::int64_t kStepsPerUnit = Cost::kPartsPerUnit / kPartsPerStep;
  const __int128 whole = value.numerator / value.denominator;
  if (whole >= kAmountCeiling) return std::nullopt;
  __int128 rest = value.numerator - whole * value.denominator;
  // What is dropped here lies beyond the twentieth decimal.
  for (; value.denominator >> 80 != 0; value.denominator >>= 8) rest >>= 8;
  const __int128 steps = (rest * kStepsPerUnit + value.denominator / 2) / value.denominator;
  return Cost{(whole * kStepsPerUnit + steps) * kPartsPerStep};
}

std::optional<Cost> parse_amount(std::string_view text) {
  const auto millionths = parse_fixed(text, 6);
  return millionths >= 0 ? std::optional(cost_of_minor(*millionths, 6)) : std::nullopt;
}

std::optional<Cost> parse_signed_amount(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  const auto size = parse_amount(text.substr(is_negative || text.starts_with('+') ? 1 : 0));
  return size && is_negative ? -*size : size;
}

std::string format_amount(Cost amount, int decimals) {
  const std::int64_t one = power_of_ten(decimals);
  const std::int64_t divisor = Cost::kPartsPerUnit / one;
  const __int128 size = ((amount.parts < 0 ? -amount.parts : amount.parts) + divisor / 2) / divisor;
  const std::string whole =
      fmt::format("{}{}", amount.parts < 0 && size > 0 ? "-" : "", size / one);
  return decimals == 0
             ? whole
             : fmt::format("{}.{:0{}}", whole, static_cast<std::int64_t>(size % one), decimals);
}

std::string format_amount(Cost amount) {
  return without_idle_zeros(format_amount(amount, kPriceDecimals));
}

Cost Percent::of(Cost amount) const { return {scaled_parts(amount.parts, thousandths, kWhole)}; }

std::optional<Percent> parse_percent(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  if (text.ends_with(' ')) text.remove_suffix(1);
  const auto thousandths = parse_fixed(text, 3);
  if (!thousandths || *thousandths < 0 || *thousandths > Percent::kWhole) return std::nullopt;
  return Percent{*thousandths};
}

std::string format_percent(Percent percent) {
  return without_idle_zeros(format_fixed(percent.thousandths, 3));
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

std::string format_quantity(Measure measure, std::int64_t count, int decimals) {
  return format_fixed(
      rounded_quotient(__int128{count} * power_of_ten(decimals), kCountsPerUnit[measure]),
      decimals);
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
  if (!is_iso_currency(currency.code)) return std::nullopt;
  if (kWithoutDecimals.find(currency.code) != std::string_view::npos) currency.decimals = 0;
  if (kWithThreeDecimals.find(currency.code) != std::string_view::npos) currency.decimals = 3;
  return currency;
}

bool is_iso_currency(std::string_view code) {
  constexpr std::string_view kCodes =
      "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BOV BRL BSD "
      "BTN BWP BYN BZD CAD CDF CHE CHF CHW CLF CLP CNY COP COU CRC CUC CUP CVE CZK DJF DKK DOP "
      "DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS "
      "INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD "
      "MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD OMR "
      "PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS "
      "SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD USN UYI UYU UYW "
      "UZS VED VES VND VUV WST XAF XAG XAU XBA XBB XBC XBD XCD XCG XDR XOF XPD XPF XPT XSU XTS "
      "XUA XXX YER ZAR ZMW ZWG ZWL ";
  return code.size() == 3 && kCodes.find(fmt::format("{} ", code)) != std::string_view::npos;
}

std::string unit_named(std::string_view name, const Currency& currency) {
  if (boost::iequals(name, currency.code)) return currency.code;
  if (!is_unit_name(name)) {
    throw std::invalid_argument(
        fmt::format("'{}' is no name for a unit; use letters, digits, '_' and '-'", name));
  }
  if (is_iso_currency(name)) {
    throw std::invalid_argument(
        fmt::format("{} is a currency, but this database bills in {}", name, currency.code));
  }
  return std::string(name);
}

}  // namespace jobmeter
