#pragma once

// What the hardware monitor adds to a run's record.

#include <optional>

#include "schema/node_hardware.h"
#include "schema/programs.h"
#include "schema/timeline.h"

namespace jobmeter::node {

struct RunFigures {
  NodeHardware hardware;
  std::optional<NodeTimeline> timeline;
  ProgramTimes programs;
};

}  // namespace jobmeter::node
