#pragma once

// The parts of an installation. Each can be planned in, planned out, and looked for.

#include <optional>
#include <string>

#include "mom_hook/setup/plan.h"

namespace jobmeter::node::setup {

// programs.cpp: jobmeter-node and jobmeter-join, where only root can change them.
fs::path choose_program_folder(const Target& target);
std::string join_program_bytes(const Target& target);
void try_programs(const Target& target);
void try_starter(const fs::path& starter);
void add_programs(Plan& plan);
void remove_programs(Plan& plan);

// pam_line.cpp: the ssh route.
bool has_pam_line(const Target& target);
std::optional<std::string> obstacle_to_pam_line(const Target& target);
void add_pam_line(Plan& plan);
void remove_pam_line(Plan& plan);

// service_unit.cpp: the service, under systemd.
bool runs_systemd(const Target& target);
bool has_service(const Target& target);
void add_service(Plan& plan);
void remove_service(Plan& plan);

}  // namespace jobmeter::node::setup
