#pragma once

// Tells Slurm's exports from other files, and those that can be billed from those that cannot.

#include <optional>
#include <string>

#include "parsers/slurm/json_export.h"
#include "parsers/slurm/row_joiner.h"
#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

// What to pass to sacct for a file that has everything.
inline constexpr std::string_view kSacctFields =
    "JobID,JobIDRaw,Cluster,User,Group,Account,Partition,QOS,Submit,Eligible,Start,End,ElapsedRaw,"
    "Suspended,Timelimit,State,ExitCode,NNodes,AllocCPUS,AllocTRES,ReqTRES,NodeList,TotalCPU,"
    "UserCPU,SystemCPU,MaxRSS,"
    "ConsumedEnergyRaw,Reservation,JobName";

// The layout that the source's field list names, if it has one. Throws NotALog.
std::optional<Layout> named_layout(const Source& source);

// Why an export of this form cannot be billed, with the command that makes a good one. Else empty.
std::string refusal_of(const ExportForm& form);
std::string refusal_of(const JsonSummary& json);

// The zone of the export's local times.
Calendar calendar_of(const ExportForm& form, const Source& source);

std::optional<LogIdentity> recognise_export(const Source& source, const NextLine& next_line);

}  // namespace jobmeter
