#pragma once

// What a job's owner should change. An undercount must not get anyone blamed, so advice rests only
// on figures that were measured, or logged and not in doubt.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/model/figures.h"

namespace jobmeter {

// At most three sentences, the most pressing first. None for a healthy run.
std::vector<std::string> advise(const CorrectedRun& corrected);

// Why a run that kept about half of its cores busy gets no advice on cores. Nothing for other runs.
std::optional<std::string> doubt_about_threads(const CorrectedRun& corrected);

}  // namespace jobmeter
