#pragma once

// The parts of an installation under Torque.

#include "mom_hook/setup/parts.h"

namespace jobmeter::node::setup {

// script_setup.cpp: the prologues and epilogues, wrapped around the site's own.
bool has_torque_scripts(const Target& target);
std::vector<fs::path> unsafe_site_scripts(const Target& target);
void add_torque_scripts(Plan& plan);
void remove_torque_scripts(Plan& plan);

// starter_setup.cpp: $job_starter.
bool has_starter(const Target& target);
std::optional<std::string> obstacle_to_starter(const Target& target);
void add_starter(Plan& plan);
void remove_starter(Plan& plan);

}  // namespace jobmeter::node::setup
