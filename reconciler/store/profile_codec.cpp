#include "reconciler/store/profile_codec.h"

#include <array>
#include <tuple>
#include <utility>

#include "reconciler/store/varint.h"

namespace jobmeter {
namespace {

auto fields_of(RunProfile& run) {
  return std::tie(run.run_id, run.end_time, run.core_s, run.trusted_cput_s, run.logged_cput_s,
                  run.identity, run.user, run.stem, run.queue, run.walltime_s, run.core_count,
                  run.first_node_cores, run.role, run.remedy);
}

}  // namespace

std::string encode_profiles(std::span<const RunProfile> profiles) {
  std::string bytes;
  RunProfile previous;
  for (RunProfile profile : profiles) {
    profile.run_id -= std::exchange(previous.run_id, profile.run_id);
    profile.end_time -= std::exchange(previous.end_time, profile.end_time);
    std::apply([&](auto... field) { (put_number(bytes, static_cast<std::int64_t>(field)), ...); },
               fields_of(profile));
  }
  return bytes;
}

std::vector<RunProfile> decode_profiles(std::string_view bytes) {
  std::vector<RunProfile> profiles;
  for (RunProfile previous; !bytes.empty(); previous = profiles.back()) {
    RunProfile& profile = profiles.emplace_back();
    std::apply([&]<typename... Field>(
                   Field&... field) { ((field = static_cast<Field>(take_number(bytes))), ...); },
               fields_of(profile));
    profile.run_id += previous.run_id;
    profile.end_time += previous.end_time;
  }
  return profiles;
}

}  // namespace jobmeter
