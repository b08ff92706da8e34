#pragma once

// The part of a node record that describes energy, frequency and placement.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jobmeter {

// Each field is an optional int64 (never negative), an optional string or a list of strings.
struct NodeHardware {
  std::optional<std::int64_t> node_slots;      // Cores that the scheduler can hand out here.
  std::optional<std::int64_t> node_energy_uj;  // All that the meter counted while the run was open.

  bool operator==(const NodeHardware&) const = default;
};

template <typename Hardware, typename Visitor>
void for_each_hardware_field(Hardware& hardware, Visitor&& visit) {
  visit("node_slots", hardware.node_slots);
  visit("node_energy_uj", hardware.node_energy_uj);
}

}  // namespace jobmeter
