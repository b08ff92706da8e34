#pragma once

#include <memory>

#include "reconciler/schedulers/account_client.h"

namespace jobmeter {

std::unique_ptr<AccountClient> slurm_account_client(const ExportTarget& target);

}  // namespace jobmeter
