// Any bytes, as each of Slurm's values: ids, times, durations, sizes, TRES, GRES and host lists.

#include <cstdlib>
#include <stdexcept>

#include "parsers/hosts.h"
#include "parsers/slurm/values.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobmeter;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (const auto id = parse_slurm_job_id(text); id && !text.starts_with(id->job)) std::abort();
  if (const auto tres = parse_tres(text); tres && tres->size() > kMostTres) std::abort();
  if (const auto gres = parse_gres(text); gres && gres->size() > kMostTres) std::abort();
  if (const auto bytes = parse_slurm_size(text); bytes && bytes->bytes < 0) std::abort();
  if (parse_slurm_duration_ms(text).value_or(0) < 0) std::abort();
  parse_slurm_time(text);
  parse_slurm_exit(text);
  try {
    if (expand_hosts(text).size() > kMostNodes) std::abort();
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 0;
}
