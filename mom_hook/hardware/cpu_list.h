#pragma once

// Sets of CPUs, and the kernel's way of writing them: "0-3,8".

#include <set>
#include <string>
#include <string_view>

namespace jobmeter::node {

inline constexpr int kMostCpus = 8192;

using CpuSet = std::set<int>;

// Empty if `text` is not such a list.
CpuSet parse_cpu_list(std::string_view text);

std::string format_cpu_list(const CpuSet& cpus);

}  // namespace jobmeter::node
