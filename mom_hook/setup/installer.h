#pragma once

// How jobmeter is hooked into one scheduler: the job route and the task route.

#include "mom_hook/setup/finding.h"
#include "mom_hook/setup/installation.h"

namespace jobmeter::node::setup {

class Installer {
 public:
  virtual ~Installer() = default;

  virtual std::string name() const = 0;
  virtual std::string daemon_name() const = 0;
  // What messages call the daemon, such as "MOM" for pbs_mom.
  virtual std::string daemon_title() const { return daemon_name(); }

  // The daemon's home where node.conf names none. Nothing if the scheduler is plainly absent.
  virtual std::optional<fs::path> usual_home(const Target& target) const = 0;
  // Where the home really is, or `usual`.
  virtual fs::path search_home(const Target& target, const fs::path& usual) const = 0;
  // Whether the home in the target's config is this scheduler's.
  virtual bool is_on(const Target& target) const = 0;
  // A file or folder that each node of this scheduler has.
  virtual fs::path landmark(const Config& config) const = 0;
  // Nothing for an image.
  virtual std::optional<pid_t> running_daemon(const Target& target) const = 0;
  // False for a server that only holds hooks for its nodes.
  virtual bool runs_jobs(const Target& /*target*/) const { return true; }
  // The folder of the scheduler's own cgroups for jobs, if those are known to count CPU time.
  virtual std::optional<fs::path> where_it_counts(const Target& /*target*/) const {
    return std::nullopt;
  }
  // Whether jobmeter makes cgroups in that folder, as pins are.
  virtual bool writes_where_it_counts() const { return false; }

  virtual bool has_job_route(const Target& target) const = 0;
  // False where the task route is not installed apart from the job route, as under PBS.
  virtual bool has_task_route(const Target& /*target*/) const { return false; }
  // Whether the installed hooks are known to pass --config.
  virtual bool names_config_file(const Target& /*target*/) const { return false; }

  virtual void add_routes(Plan& plan, const Wishes& wishes) const = 0;
  virtual void remove_routes(Plan& plan) const = 0;
  virtual Findings check_job_route(const Target& target) const = 0;
  virtual Findings check_task_route(const Target& target) const = 0;
};

}  // namespace jobmeter::node::setup
