#pragma once

// Exact money. Nothing here passes through a floating-point number.

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "reconciler/billing/fraction.h"
#include "reconciler/model/names.h"

namespace jobmeter {

// What a rate can put a price on. Hours are counted in seconds, and kWh in joules.
enum Measure : std::uint8_t { kCoreHour, kCpuHour, kGpuHour, kKwh };
inline constexpr std::array kMeasures = {kCoreHour, kCpuHour, kGpuHour, kKwh};

template <typename T>
using PerMeasure = std::array<T, kMeasures.size()>;

inline constexpr PerMeasure<const char*> kMeasureNames = {"core_hour", "cpu_hour", "gpu_hour",
                                                          "kwh"};
template <>
inline constexpr Names kNames<Measure> = kMeasureNames;
inline constexpr PerMeasure<const char*> kMeasureUnits = {"core hours", "CPU hours", "GPU hours",
                                                          "kWh"};
inline constexpr PerMeasure<std::int64_t> kCountsPerUnit = {3600, 3600, 3600, 3'600'000};

// Per hour, kWh or unit.
struct Price {
  std::int64_t billionths = 0;
  bool operator==(const Price&) const = default;
};

// From 0 to below ten million, with up to nine decimals after a point.
std::optional<Price> parse_price(std::string_view text);
std::string format_price(Price price);

// A sum of money before rounding, or of another unit, counted in parts so small that any price
// times any count is a whole number of them.
struct Cost {
  static constexpr std::int64_t kPartsPerUnit = 3'600'000'000'000'000;

  __int128 parts = 0;

  Cost& operator+=(Cost other) {
    parts += other.parts;
    return *this;
  }
  Cost& operator-=(Cost other) { return *this += {-other.parts}; }
  friend Cost operator+(Cost one, Cost other) { return one += other; }
  friend Cost operator-(Cost one, Cost other) { return one -= other; }
  Cost operator-() const { return {-parts}; }
  Cost magnitude() const { return parts < 0 ? -*this : *this; }
  auto operator<=>(const Cost&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.

  double units() const {
    return static_cast<double>(static_cast<long double>(parts) / kPartsPerUnit);
  }
};

// A sum stays unknown until something known is added to it.
inline void add_if_known(std::optional<Cost>& sum, std::optional<Cost> more) {
  if (more) sum = sum.value_or(Cost()) + *more;
}

Cost cost_of(Measure measure, std::int64_t count, Price price);
Cost cost_of(Cost quantity, Price price);

// `amount` times `part` / `whole`, to 18 digits. None may be negative, and `part` not above
// `whole`.
Cost share_of(Cost amount, Cost part, Cost whole);

// A formula's result for one run is kept in steps of this many parts, or 12 decimals. That is exact
// for whole seconds at any price. cost_of_run() gives nothing for a trillion units or more.
inline constexpr std::int64_t kPartsPerStep = 1000;
std::optional<Cost> cost_of_run(Fraction value);

// From 0 to below a trillion, with up to six decimals.
std::optional<Cost> parse_amount(std::string_view text);
std::optional<Cost> parse_signed_amount(std::string_view text);  // Such as -20 or +20.
// With `decimals` decimals, or else with as few as are needed, nine at most.
std::string format_amount(Cost amount, int decimals);
std::string format_amount(Cost amount);

// Days and months are rounded to a part each, so their sums may differ by a few. This is a
// billionth.
inline constexpr Cost kNextToNothing{Cost::kPartsPerUnit / 1'000'000'000};

struct Percent {
  static constexpr std::int64_t kWhole = 100'000;

  std::int64_t thousandths = 0;

  Percent rest() const { return {kWhole - thousandths}; }
  Cost of(Cost amount) const;  // Rounded down to a part.
  bool operator==(const Percent&) const = default;
};

// From 0 to 100, with up to three decimals, and with or without a percent sign.
std::optional<Percent> parse_percent(std::string_view text);
std::string format_percent(Percent percent);

// In minor units, with halves rounded up: 12.295 with 2 decimals is 1230. Throws on overflow.
std::int64_t rounded(Cost cost, int decimals);

// The reverse: 1230 and 2 are 12.30.
Cost cost_of_minor(std::int64_t minor, int decimals);

// 1230 with 2 decimals gives "12.30", and back.
std::string format_fixed(std::int64_t value, int decimals);
std::optional<std::int64_t> parse_fixed(std::string_view text, int decimals);

// Hours or kWh, exact enough to check a line by hand.
std::string format_quantity(Measure measure, std::int64_t count, int decimals);

// Throws instead of overflowing.
std::int64_t checked_sum(std::int64_t one, std::int64_t other);

struct Currency {
  std::string code = "USD";
  int decimals = 2;

  std::string format(std::int64_t minor) const { return format_fixed(minor, decimals); }
};

// Nothing unless it is an ISO 4217 code, in either case.
std::optional<Currency> currency_named(std::string_view code);

bool is_iso_currency(std::string_view code);

// How a unit that someone typed is stored: the currency by its code. Throws std::invalid_argument
// for what is no name, or another currency.
std::string unit_named(std::string_view name, const Currency& currency);

}  // namespace jobmeter
