#include "reconciler/billing/fraction.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "parsers/values.h"

namespace jobmeter {
namespace {

using Wide = __int128;

// Well short of the type's ends, so that any value can be negated or rounded up.
bool is_in_range(Wide value) {
  constexpr Wide kLimit = Wide{1} << 126;
  return -kLimit < value && value < kLimit;
}

bool multiplies(Wide one, Wide other, Wide& product) {
  return !__builtin_mul_overflow(one, other, &product) && is_in_range(product);
}

Wide common_divisor(Wide one, Wide other) {
  while (other != 0) one = std::exchange(other, one % other);
  return one < 0 ? -one : one;
}

void cancel(Wide& one, Wide& other) {
  const Wide divisor = common_divisor(one, other);
  one /= divisor;
  other /= divisor;
}

// The scales bring both to one denominator.
std::optional<Fraction> plain_sum(Fraction one, Fraction other, Wide one_scale, Wide other_scale) {
  Fraction sum;
  Wide second = 0;
  if (!multiplies(one.numerator, one_scale, sum.numerator) ||
      !multiplies(other.numerator, other_scale, second) ||
      !multiplies(one.denominator, one_scale, sum.denominator)) {
    return std::nullopt;
  }
  sum.numerator += second;
  return is_in_range(sum.numerator) ? std::optional(sum) : std::nullopt;
}

std::optional<Fraction> plain_product(Fraction one, Fraction other) {
  Fraction product;
  const bool fits = multiplies(one.numerator, other.numerator, product.numerator) &&
                    multiplies(one.denominator, other.denominator, product.denominator);
  return fits ? std::optional(product) : std::nullopt;
}

Wide remainder_of(Fraction value) {
  const Wide rest = value.numerator % value.denominator;
  return rest < 0 ? rest + value.denominator : rest;
}

int order_of(Wide one, Wide other) { return one < other ? -1 : (one > other ? 1 : 0); }

}  // namespace

std::optional<Fraction> sum_of(Fraction one, Fraction other) {
  if (const auto sum = plain_sum(one, other, other.denominator, one.denominator)) return sum;
  cancel(one.numerator, one.denominator);
  cancel(other.numerator, other.denominator);
  const Wide shared = common_divisor(one.denominator, other.denominator);
  return plain_sum(one, other, other.denominator / shared, one.denominator / shared);
}

std::optional<Fraction> product_of(Fraction one, Fraction other) {
  if (const auto product = plain_product(one, other)) return product;
  cancel(one.numerator, one.denominator);
  cancel(other.numerator, other.denominator);
  cancel(one.numerator, other.denominator);
  cancel(other.numerator, one.denominator);
  return plain_product(one, other);
}

Fraction inverse_of(Fraction value) {
  const int sign = value.numerator < 0 ? -1 : 1;
  return {sign * value.denominator, sign * value.numerator};
}

Wide floor_of(Fraction value) {
  return (value.numerator - remainder_of(value)) / value.denominator;
}

int compare(Fraction one, Fraction other) {
  Wide left = 0;
  Wide right = 0;
  if (multiplies(one.numerator, other.denominator, left) &&
      multiplies(other.numerator, one.denominator, right)) {
    return order_of(left, right);
  }
  // As continued fractions, which never grow.
  if (const int order = order_of(floor_of(one), floor_of(other)); order != 0) return order;
  left = remainder_of(one);
  right = remainder_of(other);
  if (left == 0 || right == 0) return order_of(left, right);
  return compare({other.denominator, right}, {one.denominator, left});
}

std::optional<Fraction> parse_fraction(std::string_view text) {
  constexpr std::int64_t kLargestExponent = 36;
  const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
  const auto stated = mark == text.size() ? 0 : parse_integer(text.substr(mark + 1));
  if (!stated || *stated < -kLargestExponent || *stated > kLargestExponent) return std::nullopt;
  std::int64_t exponent = *stated;
  std::string digits(text.substr(0, mark));
  const int sign = digits.starts_with('-') ? -1 : 1;
  if (sign < 0) digits.erase(0, 1);
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<std::int64_t>(digits.size() - point);
  }
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  Fraction value;
  for (const char digit : digits) {
    if (!multiplies(value.numerator, 10, value.numerator)) return std::nullopt;
    value.numerator += Wide{sign} * (digit - '0');
  }
  Wide& scaled = exponent < 0 ? value.denominator : value.numerator;
  for (std::int64_t left = std::abs(exponent); left > 0; --left) {
    if (!multiplies(scaled, 10, scaled)) return std::nullopt;
  }
  return is_in_range(value.numerator) ? std::optional(value) : std::nullopt;
}

std::string format_fraction(Fraction value) {
  if (value.numerator % value.denominator == 0)
    return fmt::to_string(value.numerator / value.denominator);
  std::string text = fmt::format(
      "{:.6f}", static_cast<double>(value.numerator) / static_cast<double>(value.denominator));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace jobmeter
