#pragma once

// The checks of `jobmeter doctor`. None changes anything.

#include <cstdint>
#include <optional>
#include <string>

#include "common/findings.h"
#include "reconciler/commands/command.h"

namespace jobmeter {

struct Examined {
  const Arguments& arguments;
  const Database& database;
  std::int64_t now = 0;
};

// data_checks.cpp
Findings check_database(const Examined& site);
Findings check_sources(const Examined& site);
Findings check_backups(const Examined& site);
Findings check_limits(const Examined& site);

// service_checks.cpp
Findings check_timer(const Examined& site);
Findings check_month_end(const Examined& site);
Findings check_serving(const Examined& site);
Findings check_mail(const Examined& site);

}  // namespace jobmeter
