#pragma once

#include <memory>

#include "reconciler/schedulers/exporter.h"

namespace jobmeter {

std::unique_ptr<ExportClient> sacct_client(const ExportTarget& target);

}  // namespace jobmeter
