#pragma once

#include <string>

#include "reconciler/model/calendar.h"

namespace jobmeter {

// See Exporter::write.
void run_sacct(Period period, const std::string& cluster, const std::string& path);

}  // namespace jobmeter
