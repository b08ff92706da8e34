#pragma once

// Plain sentences for a job's owner, on its energy, its frequency and what it held but did not use.

#include <optional>
#include <span>
#include <string>

#include "reconciler/figures/run_energy.h"
#include "reconciler/model/run.h"
#include "reconciler/model/scheduler_words.h"

namespace jobmeter {

// "950 J", "12.3 kJ", "7.2 MJ"
std::string format_joules(double joules);

// Nothing if there is neither a figure nor a meter that failed to give one.
std::optional<std::string> explain_energy(const std::optional<RunEnergy>& energy,
                                          std::span<const NodeRecord> records,
                                          const SchedulerWords& words);

// Nothing unless the records prove it: a count that may lack work accuses no one.
std::optional<std::string> explain_underuse(const Run& run, std::span<const NodeRecord> records);

// The mean over the nodes, its source, and any node that ran far below its CPU's rating.
std::optional<std::string> explain_frequency(std::span<const NodeRecord> records);

// The gaps that the job's owner can avoid, and how.
std::optional<std::string> explain_doubtful_work(std::span<const NodeRecord> records,
                                                 const SchedulerWords& words);

}  // namespace jobmeter
