#pragma once

// Slurm's nodes, as sinfo lists them.

#include <array>
#include <string_view>
#include <vector>

#include "reconciler/model/listed_hosts.h"

namespace jobmeter {

// These arguments give a line for each node and partition: its name, CPUs, sockets, cores to a
// socket and threads to a core, and the partition's OverSubscribe.
inline constexpr std::array kSinfoArguments = {
    "--all", "--local", "--Node", "--noheader", "--noconvert", "--format=%N|%c|%X|%Y|%Z|%h"};

// Each host once, in the order of their names. Throws std::runtime_error, with the line, for an
// answer that is of another form or cut short.
std::vector<ListedHost> parse_sinfo(std::string_view answer);

}  // namespace jobmeter
