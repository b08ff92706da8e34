#pragma once

namespace jobmeter {

inline constexpr double kSecondsPerHour = 3600;
inline constexpr double kJoulesPerKwh = 3.6e6;

}  // namespace jobmeter
