#pragma once

#include "mom_hook/setup/support.h"

namespace jobmeter::node {

SchedulerSupport slurm_support();
const setup::Installer& slurm_installer();

}  // namespace jobmeter::node
