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

// torque_scripts.cpp: the prologues and epilogues, wrapped around the site's own.
bool has_torque_scripts(const Target& target);
std::vector<fs::path> unsafe_site_scripts(const Target& target);
void add_torque_scripts(Plan& plan);
void remove_torque_scripts(Plan& plan);

// torque_starter.cpp: $job_starter.
bool has_starter(const Target& target);
std::optional<std::string> obstacle_to_starter(const Target& target);
void add_starter(Plan& plan);
void remove_starter(Plan& plan);

// pbs_hook.cpp: the Python hook, which the server holds for all its nodes.
bool is_pbs_server(const Target& target);
bool has_pbs_hook(const Target& target);
void add_pbs_hook(Plan& plan);
void remove_pbs_hook(Plan& plan);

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
