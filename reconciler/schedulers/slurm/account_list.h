#pragma once

// The accounts of a cluster, from sacctmgr or from its dump.

#include <string>
#include <string_view>

#include "reconciler/billing/account_sync.h"
#include "reconciler/schedulers/slurm/programs.h"

namespace jobmeter {

inline constexpr std::size_t kLongestDumpLineBytes = 64 << 10;
inline constexpr std::size_t kLongestDumpNameBytes = 255;
inline constexpr std::size_t kDeepestAccount = 100;

AccountList accounts_by_sacctmgr(const SlurmPrograms& programs, const std::string& cluster);

// Throws std::runtime_error, which names the line.
AccountList accounts_in_dump(std::string_view text);

}  // namespace jobmeter
