#pragma once

// The `key=value` text of a job's record. The server escapes nothing, and users write the account
// string and some resource values, so this parser has to tell users' text from the server's.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "parsers/pbs/record.h"
#include "parsers/values.h"

namespace jobmeter {

// The fields that jobmeter reads. Of the others, it keeps only resources.
enum class Key : std::uint8_t {
  kUser,
  kGroup,
  kAccount,
  kProject,
  kJobName,
  kQueue,
  kReservation,
  kCreated,
  kQueued,
  kEligible,
  kStart,
  kEnd,
  kStartCount,
  kRunCount,
  kExitStatus,
  kExecHost,
  kExecVnode,
  kExecGpus,
  kTaskRequest,
  kSelect,
  kNodes,
  kPlace,
  kNodeCount,
  kCores,
  kProcs,
  kNgpus,
  kGpus,
  kGres,
  kAccelerators,
  kNodeAccess,
  kExtension,
  kCrayWidth,
  kCrayDepth,
  kCrayPerNode,
  kCraySize,
  kRequestedMemory,
  kMemoryPerCore,
  kAssignedCores,
  kRequestedWalltime,
  kCput,
  kWalltime,
  kMemory,
  kEnergyKwh,
  kEnergyJ,
  kOther,
};

std::string_view name_of(Key key);

struct JobFields {
  // Views into the parsed text, empty for a field that is absent.
  std::string_view operator[](Key key) const { return values[static_cast<std::size_t>(key)]; }

  std::array<std::string_view, static_cast<std::size_t>(Key::kOther)> values;
  std::vector<Resource> requested;
  std::vector<Resource> used;
  std::optional<Flaw> suspicion;  // A sign that a user's text poses as fields.
};

JobFields parse_job_fields(std::string_view text);

// The key, if `text` begins with `key=`.
std::optional<std::string_view> leading_key(std::string_view text);

// Whether schedulers write this key.
bool is_log_key(std::string_view key);

}  // namespace jobmeter
