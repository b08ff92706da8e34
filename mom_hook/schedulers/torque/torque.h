#pragma once

#include "mom_hook/setup/support.h"

namespace jobmeter::node {

SchedulerSupport torque_support();
const setup::Installer& torque_installer();

}  // namespace jobmeter::node
