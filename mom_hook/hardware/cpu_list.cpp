#include "mom_hook/hardware/cpu_list.h"

#include "mom_hook/meters/sysfs.h"
#include "parsers/text.h"

namespace jobmeter::node {

CpuSet parse_cpu_list(std::string_view text) {
  CpuSet cpus;
  for (const std::string_view range : split(text, ",", EmptyParts::kDrop)) {
    const std::size_t dash = range.find('-');
    const auto first = sysfs::parse_number(range.substr(0, dash));
    const auto last =
        dash == std::string_view::npos ? first : sysfs::parse_number(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= kMostCpus) return {};
    for (auto cpu = static_cast<int>(*first); cpu <= *last; ++cpu) cpus.insert(cpus.end(), cpu);
  }
  return cpus;
}

std::string format_cpu_list(const CpuSet& cpus) {
  std::string text;
  for (const int cpu : cpus) {
    if (!cpus.contains(cpu - 1)) {
      text += (text.empty() ? "" : ",") + std::to_string(cpu);
    } else if (!cpus.contains(cpu + 1)) {
      text += "-" + std::to_string(cpu);
    }
  }
  return text;
}

}  // namespace jobmeter::node
