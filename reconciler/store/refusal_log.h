#pragma once

// The jobs that the submit check has refused, in the file FILE-refusals.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/model/erasure.h"

namespace jobmeter {

struct LoggedRefusal {
  std::int64_t time = 0;
  std::string user;
  std::string account;
  std::string payer;
  std::string queue;
  std::string reason;  // As the user was told it.
};

// It never waits or fails: a caller who may not write the file logs nothing. At 2 MB, the older
// half is dropped.
void log_refusal(const std::filesystem::path& database, const LoggedRefusal& refusal);

// The oldest first, without damaged lines. Nothing if the file cannot be read.
std::optional<std::vector<LoggedRefusal>> read_refusal_log(const std::filesystem::path& database);

// Those of erased users, and all from before the time up to which everyone is erased.
void drop_refusals(const std::filesystem::path& database, const Erasures& erasures);

}  // namespace jobmeter
