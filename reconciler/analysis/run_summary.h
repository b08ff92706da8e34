#pragma once

// The first lines of `jobmeter job`: what a run used, against what it was given.

#include <string>
#include <vector>

#include "reconciler/model/figures.h"

namespace jobmeter {

struct SummaryLine {
  std::string label;
  std::string text;
};

// Such as "failed with exit status 127: a command was not found".
std::string describe_outcome(const Run& run, const SchedulerWords& words);

// In a few words, such as "exit status 0".
std::string describe_ending(const CorrectedRun& corrected);

// A line is left out where nothing is known and the run was given nothing.
std::vector<SummaryLine> summarise(const CorrectedRun& corrected);

}  // namespace jobmeter
