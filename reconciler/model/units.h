#pragma once

namespace jobmeter {

inline constexpr double kSecondsPerHour = 3600;
inline constexpr double kJoulesPerKwh = 3.6e6;

inline constexpr long long kBytesPerTb = 1'000'000'000'000;
inline constexpr long long kBytesPerTib = 1LL << 40;

}  // namespace jobmeter
