#include "parsers/slurm/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace jobmeter {
namespace {

constexpr auto kFieldNames = std::to_array<std::string_view>({"JobID",       "JobIDRaw",
                                                              "Cluster",     "User",
                                                              "Group",       "Account",
                                                              "Partition",   "QOS",
                                                              "Reservation", "Submit",
                                                              "Eligible",    "Start",
                                                              "End",         "Elapsed",
                                                              "ElapsedRaw",  "Suspended",
                                                              "Timelimit",   "TimelimitRaw",
                                                              "State",       "ExitCode",
                                                              "NNodes",      "AllocCPUS",
                                                              "AllocTRES",   "ReqTRES",
                                                              "AllocGRES",   "ReqGRES",
                                                              "ReqMem",      "NodeList",
                                                              "TotalCPU",    "UserCPU",
                                                              "SystemCPU",   "TRESUsageInTot",
                                                              "MaxRSS",      "ConsumedEnergyRaw",
                                                              "JobName",     "ArrayJobId",
                                                              "ArrayTaskId", "HetJobId",
                                                              "HetJobOffset"});
static_assert(kFieldNames.size() == static_cast<std::size_t>(Field::kOtherText));

// Users write these, or they are lists whose entries may have a delimiter between them.
constexpr auto kOtherTextNames = std::to_array<std::string_view>(
    {"AdminComment", "Comment", "Constraints", "Container", "Extra", "Flags", "Licenses",
     "McsLabel", "QOSREQ", "ReqReservation", "StdErr", "StdIn", "StdOut", "SubmitLine",
     "SystemComment", "WCKey", "WorkDir"});

// Those of Slurm 17.11 to 26.05. sacct takes the first one that begins with what it was given.
constexpr std::string_view kNamesInSacctsOrder =
    "Account AdminComment AllocCPUS AllocGRES AllocNodes AllocTRES AssocID AveCPU AveCPUFreq "
    "AveDiskRead AveDiskWrite AvePages AveRSS AveVMSize BlockID Cluster Comment Constraints "
    "ConsumedEnergy ConsumedEnergyRaw Container CPUTime CPUTimeRAW DBIndex DerivedExitCode Elapsed "
    "ElapsedRaw Eligible End Exclusive ExitCode Extra FailedNode Flags GID Group JobID JobIDRaw "
    "JobName Layout Licenses MaxDiskRead MaxDiskReadNode MaxDiskReadTask MaxDiskWrite "
    "MaxDiskWriteNode MaxDiskWriteTask MaxPages MaxPagesNode MaxPagesTask MaxRSS MaxRSSNode "
    "MaxRSSTask MaxVMSize MaxVMSizeNode MaxVMSizeTask McsLabel MinCPU MinCPUNode MinCPUTask NCPUS "
    "NNodes NodeList NTasks OriginalSLUID OverSubscribe Partition Planned PlannedCPU PlannedCPURAW "
    "Priority QOS QOSRAW QOSREQ Reason ReqCPUFreq ReqCPUFreqGov ReqCPUFreqMax ReqCPUFreqMin "
    "ReqCPUS "
    "ReqGRES ReqMem ReqNodes ReqTRES Reservation ReservationId ReqReservation Reserved Restarts "
    "ResvCPU ResvCPURAW SegmentSize SLUID Start State StdErr StdIn StdOut Submit SubmitLine "
    "Suspended SystemComment SystemCPU Timelimit TimelimitRaw TotalCPU TRESUsageInAve "
    "TRESUsageInMax TRESUsageInMaxNode TRESUsageInMaxTask TRESUsageInMin TRESUsageInMinNode "
    "TRESUsageInMinTask TRESUsageInTot TRESUsageOutAve TRESUsageOutMax TRESUsageOutMaxNode "
    "TRESUsageOutMaxTask TRESUsageOutMin TRESUsageOutMinNode TRESUsageOutMinTask TRESUsageOutTot "
    "UID User UserCPU WCKey WCKeyID WorkDir ";

// In some releases the second comes before the first, or the first is not there.
constexpr auto kRivalNames =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"Exclusive", "ExitCode"},
                                                                  {"Partition", "Priority"},
                                                                  {"SegmentSize", "Start"},
                                                                  {"SystemComment", "SystemCPU"}});

bool same_in_any_case(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, [](char a, char b) { return (a | 0x20) == (b | 0x20); });
}

bool begins_in_any_case(std::string_view name, std::string_view start) {
  return same_in_any_case(name.substr(0, start.size()), start);
}

std::string_view whole_name_of(std::string_view given) {
  if (begins_in_any_case("ALL", given)) {
    throw std::invalid_argument(fmt::format(
        "'{}' stands for ALL, whose fields differ from release to release; name each one", given));
  }
  for (std::string_view rest = kNamesInSacctsOrder; !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find(' '));
    rest.remove_prefix(name.size() + 1);
    if (!begins_in_any_case(name, given)) continue;
    for (const auto& [first, second] : kRivalNames) {
      if (name != first || !begins_in_any_case(second, given)) continue;
      throw std::invalid_argument(fmt::format(
          "'{}' is {} or {}, depending on Slurm's release; write it out", given, first, second));
    }
    return name;
  }
  throw std::invalid_argument(fmt::format(
      "'{}' is no field of sacct's that jobmeter knows. To pass over a column, call it Priority",
      given));
}

}  // namespace

std::string_view name_of(Field field) { return kFieldNames.at(static_cast<std::size_t>(field)); }

Field field_named(std::string_view name) {
  const auto is_it = [&](std::string_view known) { return same_in_any_case(known, name); };
  const auto* const found = std::ranges::find_if(kFieldNames, is_it);
  if (found != kFieldNames.end()) return static_cast<Field>(found - kFieldNames.begin());
  if (is_it("NCPUS")) return Field::kAllocCpus;
  if (is_it("AllocNodes")) return Field::kNodes;
  if (std::ranges::any_of(kOtherTextNames, is_it)) return Field::kOtherText;
  return begins_in_any_case(name, "TRESUsage") ? Field::kOtherTres : Field::kOther;
}

std::vector<Field> fields_of_format(std::string_view list) {
  std::vector<Field> columns;
  while (!list.empty()) {
    std::string_view name = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), name.size() + 1));
    name.remove_prefix(std::min(name.size(), name.find_first_not_of(" \t\n")));
    name = name.substr(0, std::min(name.find('%'), name.find_last_not_of(" \t\n") + 1));
    if (!name.empty()) columns.push_back(field_named(whole_name_of(name)));
  }
  return columns;
}

}  // namespace jobmeter
