#include "mom_hook/meters/nvidia_smi.h"

#include "common/run_program.h"
#include "mom_hook/meters/gpu_names.h"
#include "mom_hook/system/words.h"
#include "parsers/values.h"

namespace jobmeter::node {

std::vector<SmiCard> ask_nvidia_smi() {
  const ProgramResult said =
      run_program({"nvidia-smi", "--format=csv,noheader,nounits",
                   "--query-gpu=uuid,driver_version,power.draw,utilization.gpu,memory.used"},
                  {.timeout_s = 20});
  std::vector<SmiCard> cards;
  if (said.status != 0) return cards;
  for (const std::string_view line : split_lines(said.output)) {
    const auto cells = split(line, ",");
    if (cells.size() != 5 || !is_gpu_uuid(cells[0])) continue;
    // A figure that it does not have is [N/A].
    const auto number = [&](std::size_t i) { return parse_decimal(trimmed(cells[i])); };
    cards.push_back({std::string(cells[0]),
                     std::string(trimmed(cells[1])),
                     {.watts = number(2), .percent = number(3), .mebibytes = number(4)}});
  }
  return cards;
}

}  // namespace jobmeter::node
