#pragma once

// Sets what a trial of the meters read against each other. No I/O.

#include "mom_hook/hardware/meter_trial.h"
#include "mom_hook/setup/finding.h"

namespace jobmeter::node::setup {

Findings judge_energy_meters(const MeterTrial& trial);
Findings judge_frequencies(const MeterTrial& trial);
Findings judge_gpus(const MeterTrial& trial);

}  // namespace jobmeter::node::setup
