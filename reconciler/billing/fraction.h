#pragma once

// Exact arithmetic for formulas. A result that does not fit in 128 bits is empty.

#include <optional>
#include <string>
#include <string_view>

namespace jobmeter {

// It is reduced only when it would overflow, which is rare and far slower than multiplying.
struct Fraction {
  __int128 numerator = 0;
  __int128 denominator = 1;  // Above 0.
};

std::optional<Fraction> sum_of(Fraction one, Fraction other);
std::optional<Fraction> product_of(Fraction one, Fraction other);
inline Fraction negative_of(Fraction value) { return {-value.numerator, value.denominator}; }
Fraction inverse_of(Fraction value);  // Not of 0.
__int128 floor_of(Fraction value);

// Negative if `one` is less than `other`, 0 if they are equal, else positive.
int compare(Fraction one, Fraction other);

// "12", "-0.5" or "1e9".
std::optional<Fraction> parse_fraction(std::string_view text);

// With six decimals at most.
std::string format_fraction(Fraction value);

}  // namespace jobmeter
