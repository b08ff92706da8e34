#pragma once

#include <span>

namespace jobmeter {

// Marks an SQLite file as ours: "JOBM".
inline constexpr int kApplicationId = 0x4A4F424D;

// Script N, counted from 1, turns schema version N - 1 into N. A released one never changes.
std::span<const char* const> migration_scripts();

// The views are dropped before any migration. These make them anew.
std::span<const char* const> view_scripts();

}  // namespace jobmeter
