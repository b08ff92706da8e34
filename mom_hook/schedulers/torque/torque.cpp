#include "mom_hook/schedulers/torque/torque.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

#include "common/host_names.h"
#include "mom_hook/hardware/cpu_list.h"
#include "mom_hook/schedulers/torque/settings.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

class Torque : public Mom {
 public:
  using Mom::Mom;

  bool has_task_route() const override {
    const auto starter =
        setup::mom_setting(read_file(mom_priv(config_) / "config"), "$job_starter").value_or("");
    const std::filesystem::path program = starter.substr(0, starter.find(' '));
    return program.filename().native().find("jobmeter") != std::string::npos &&
           setup::runs_starter_for_tasks(version());
  }

  // Only the first node has a node file. On the others, the job's own file has its exec_host.
  std::set<std::string> hosts_of(const Run& run) const override {
    std::set<std::string> hosts = Mom::hosts_of(run);
    if (!hosts.empty()) return hosts;
    const std::filesystem::path jobs = mom_priv(config_) / "jobs";
    const auto name = find_job_file(names_in(jobs), run.job_id);
    const std::string xml = name ? read_file(jobs / *name).value_or("") : "";
    const std::size_t start = xml.find('>', xml.find("<exec_host"));
    if (start == std::string::npos) return hosts;
    const std::string slots = xml.substr(start + 1, xml.find('<', start) - start - 1);
    for (const std::string_view slot : split(slots, "+", EmptyParts::kDropLast))
      hosts.emplace(slot.substr(0, slot.find('/')));
    return hosts;
  }

  // From MOM's own file, which has "HOST-gpuN" for all the job's hosts.
  std::set<std::string> gpus_of(const Run& run) const override {
    constexpr std::string_view kMark = "-gpu";
    std::set<std::string> gpus;
    const std::string text = read_file(mom_aux(config_) / (run.job_id + "gpu")).value_or("");
    for (const std::string_view line : split_lines(text)) {
      const std::size_t mark = line.rfind(kMark);
      if (mark == std::string_view::npos ||
          !same_but_for_domain(line.substr(0, mark), config_.host))
        continue;
      for (const int index : parse_cpu_list(line.substr(mark + kMark.size()))) {
        gpus.insert(std::to_string(index));
      }
    }
    return gpus;
  }

 private:
  // Asking starts a program, so the answer is kept for as long as that MOM runs.
  setup::MomVersion version() const {
    const auto mom = find_process(daemon_pid().value_or(0));
    if (!mom || !setup::is_named_mom(mom->id.pid)) return {};
    const std::filesystem::path file = config_.state_dir / "mom-version";
    const std::string whose = fmt::format("{}@{} ", mom->id.pid, mom->id.start_ticks);
    const std::string kept = read_file(file).value_or("");
    if (const auto text = value_after(kept, whose)) return setup::parse_mom_version(*text);
    setup::MomVersion asked = setup::mom_version(mom->id.pid);
    std::ofstream(file) << fmt::format("{}{}\n", whose, fmt::join(asked, "."));
    return asked;
  }

  std::vector<std::string> cgroup_names(const std::string& job_id) const override {
    return {"torque/" + job_id};
  }
};

// The arguments of MOM's scripts begin JOB_ID USER.
void on_parallel_prologue(const Node& node, Hook& hook, const Arguments& args) {
  require_arguments(args, 2, 0);
  on_job_start(node, hook, new_run(node, args[0], args[1]));
}

void on_prologue(const Node& node, Hook& hook, const Arguments& args) {
  require_arguments(args, 2, 0);
  const char* node_number = std::getenv("PBS_NODENUM");
  if (node_number != nullptr && to_integer(node_number).value_or(0) != 0) {
    return on_parallel_prologue(node, hook, args);
  }
  const auto job = daemons_child_above(node, hook.caller());
  if (!job) {
    throw std::runtime_error(
        fmt::format("job {} is not measured: the prologue is not below a child of the pid in {}",
                    args[0], (mom_priv(node.config) / "mom.lock").string()));
  }
  // Both an event hook and a script may be installed, or a script twice.
  const auto open = node.store.run_of_job(args[0]);
  if (open && (open->by_event_hook || open->first_process == job->id)) return;

  Run run = new_run(node, args[0], args[1]);
  run.on_first_node = true;
  run.first_process = job->id;
  const char* node_file = std::getenv("PBS_NODEFILE");
  run.has_one_node =
      lists_one_node(node_file != nullptr ? node_file : mom_aux(node.config) / args[0]);
  on_job_start(node, hook, run);
}

void on_epilogue(const Node& node, Hook&, const Arguments& args) {
  require_arguments(args, 2, 0);
  on_job_end(node, args[0]);
}

// `qsub -T x` makes MOM run prologue.x.
std::optional<std::string> command_of_link(const std::string& name) {
  const std::string script = name.substr(0, name.find('.'));
  if (script != "prologue" && script != "epilogue") return std::nullopt;
  return name.ends_with(".parallel") ? script + ".parallel" : script;
}

}  // namespace

SchedulerSupport torque_support() {
  return {&torque_installer(),
          [](const Config& config) -> std::unique_ptr<const Scheduler> {
            return std::make_unique<Torque>(config);
          },
          {{"prologue", on_prologue, "for MOM: a job starts on its first node"},
           {"prologue.parallel", on_parallel_prologue, "for MOM: a job starts on another node"},
           {"epilogue", on_epilogue, "for MOM: a job has ended on its first node"},
           {"epilogue.parallel", on_epilogue, "for MOM: a job has ended on another node"}},
          command_of_link};
}

}  // namespace jobmeter::node
