#pragma once

// The fields of Slurm's accounting that jobmeter uses, and sacct's names for them.

#include <cstdint>
#include <string_view>
#include <vector>

namespace jobmeter {

// jobcomp's keys and the members of sacct's JSON are mapped to these.
enum class Field : std::uint8_t {
  kJobId,
  kJobIdRaw,
  kCluster,
  kUser,
  kGroup,
  kAccount,
  kPartition,
  kQos,
  kReservation,
  kSubmit,
  kEligible,
  kStart,
  kEnd,
  kElapsed,
  kElapsedRaw,
  kSuspended,
  kTimelimit,
  kTimelimitRaw,
  kState,
  kExitCode,
  kNodes,
  kAllocCpus,
  kAllocTres,
  kReqTres,
  kAllocGres,
  kReqGres,
  kReqMem,
  kNodeList,
  kTotalCpu,
  kUserCpu,
  kSystemCpu,
  kTresUsage,
  kMaxRss,
  kEnergy,
  kJobName,
  kArrayJobId,
  kArrayTaskId,
  kHetJobId,
  kHetJobOffset,  // sacct has no columns for these four.
  kOtherText,     // Written by users, like the name.
  kOtherTres,
  kOther,
};
inline constexpr std::size_t kFieldCount = static_cast<std::size_t>(Field::kOther) + 1;

constexpr bool is_users_text(Field field) {
  return field == Field::kJobName || field == Field::kOtherText;
}

std::string_view name_of(Field field);
Field field_named(std::string_view name);  // By its whole name, in any case.

// The columns that `sacct --format=LIST` prints. A name may be shortened, and have a width as in
// JobName%-40. Throws std::invalid_argument, naming the cause.
std::vector<Field> fields_of_format(std::string_view list);

}  // namespace jobmeter
