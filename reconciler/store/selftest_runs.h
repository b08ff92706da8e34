#pragma once

#include <map>
#include <string>

#include "reconciler/analysis/selftest_verdict.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// By job id, of each job's last run that has an E record.
std::map<std::string, selftest::Accounted> load_evidence(const Database& database);

}  // namespace jobmeter
