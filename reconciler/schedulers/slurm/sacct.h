#pragma once

#include <memory>

#include "reconciler/schedulers/exporter.h"

namespace jobmeter {

std::unique_ptr<ExportClient> run_sacct(const ExportTarget& target);

}  // namespace jobmeter
