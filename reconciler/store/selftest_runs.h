#pragma once

#include <map>
#include <string>

#include "reconciler/pipeline/selftest_evidence.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// By job id, of each job's last run that has an E record.
std::map<std::string, selftest::Evidence> load_evidence(const Database& database);

}  // namespace jobmeter
