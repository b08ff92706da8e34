#pragma once

// Plain sentences for a job's owner, on its energy, its frequency and its gaps.

#include <optional>
#include <span>
#include <string>

#include "reconciler/figures/run_energy.h"
#include "reconciler/model/run.h"
#include "reconciler/model/scheduler_words.h"

namespace jobmeter {

// What a meter covers, such as "CPU and memory only".
std::string meter_scope_in_words(const std::string& scope);

// "950 J", "12.3 kJ", "7.2 MJ"
std::string format_joules(double joules);

// Nothing if there is neither a figure nor a meter that failed to give one.
std::optional<std::string> explain_energy(const std::optional<RunEnergy>& energy,
                                          std::span<const NodeRecord> records,
                                          const SchedulerWords& words);

// Whether the frequency was far below the CPU's rating.
bool ran_slowly(const NodeRecord& record);

// The mean over the nodes, and its source.
std::optional<std::string> explain_frequency(std::span<const NodeRecord> records);

// The gaps that the job's owner can avoid, and how.
std::optional<std::string> explain_doubtful_work(std::span<const NodeRecord> records,
                                                 const SchedulerWords& words);

}  // namespace jobmeter
