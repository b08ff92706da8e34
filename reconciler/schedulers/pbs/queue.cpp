#include "reconciler/schedulers/pbs/queue.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "common/messages.h"
#include "common/run_program.h"
#include "parsers/pbs/placement.h"
#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/model/wording.h"
#include "reconciler/schedulers/delimiter.h"
#include "reconciler/schedulers/pbs/reservations.h"

namespace jobmeter {
namespace {

// As qstat names them: "Resource_List.walltime".
using JobAttributes = std::map<std::string, std::string, std::less<>>;

// A timer's PATH has only the system's own folders.
std::string find_qstat(const std::string& folder) {
  const char* const path = std::getenv("PATH");
  std::string folders = folder;
  if (folder.empty()) {
    folders = path != nullptr ? path : "";
    std::ifstream config("/etc/pbs.conf");
    for (std::string line; std::getline(config, line);) {
      if (line.starts_with("PBS_EXEC=")) folders += ':' + line.substr(line.find('=') + 1) + "/bin";
    }
  }
  for (const std::string_view one : split(folders, ":", EmptyParts::kDrop)) {
    const std::filesystem::path program = std::filesystem::path(one) / "qstat";
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return "";
}

// Hands on each piece of the output that ends with `end`, and returns what is left over.
std::string for_each_piece(const std::vector<std::string>& argv, std::string_view end,
                           const std::function<void(std::string_view)>& visit) {
  std::string rest;
  run_checked(argv,
              {.environment = {"TZ=UTC", "LC_ALL=C"}, .on_output = [&](std::string_view bytes) {
                 rest += bytes;
                 std::size_t begin = 0;
                 for (std::size_t at = 0; (at = rest.find(end, begin)) != rest.npos;
                      begin = at + end.size())
                   visit(std::string_view(rest).substr(begin, at + end.size() - begin));
                 rest.erase(0, begin);
               }});
  return rest;
}

JobAttributes attributes_in_pbs_line(std::string_view line, const std::string& delimiter) {
  JobAttributes attributes;
  line.remove_suffix(1);
  for (std::size_t begin = 0, end = 0; begin < line.size(); begin = end + delimiter.size()) {
    end = std::min(line.find(delimiter, begin), line.size());
    const std::string_view field = line.substr(begin, end - begin);
    const std::size_t sign = field.find(begin == 0 ? ": " : "=");
    if (sign == field.npos) continue;
    attributes.emplace(
        begin == 0 ? "Job_Id" : field.substr(0, sign),
        boost::replace_all_copy(std::string(field.substr(sign + (begin == 0 ? 2 : 1))), R"(\\)",
                                R"(\)"));
  }
  return attributes;
}

JobAttributes attributes_in_torque_xml(std::string_view piece) {
  namespace tree = boost::property_tree;
  std::istringstream text(std::string(piece.substr(std::min(piece.find("<Job>"), piece.size()))));
  JobAttributes attributes;
  try {
    tree::ptree document;
    tree::read_xml(text, document);
    for (const auto& [name, value] : document.get_child("Job")) {
      attributes.emplace(name, value.data());
      for (const auto& [part, inner] : value)
        attributes.emplace(fmt::format("{}.{}", name, part), inner.data());
    }
  } catch (const tree::ptree_error&) {
    return {};
  }
  return attributes;
}

std::string_view attribute(const JobAttributes& attributes, std::string_view name) {
  const auto found = attributes.find(name);
  return found == attributes.end() ? std::string_view() : found->second;
}

// Torque gives epoch seconds, and PBS "Fri Jan  1 10:48:57 2027".
std::int64_t time_in_qstat(std::string_view text) {
  std::tm parts{};
  if (strptime(std::string(text).c_str(), "%a %b %d %T %Y", &parts) != nullptr)
    return timegm(&parts);
  return parse_integer(text).value_or(0);
}

// PBS lists an array once, as "Queued:5 Running:2 ...". Its tasks that have started are in the log.
std::int64_t tasks_to_reserve_for(const JobAttributes& attributes) {
  if (std::string_view("CEFMX").find(attribute(attributes, "job_state")) != std::string_view::npos)
    return 0;
  const std::string_view counts = attribute(attributes, "array_state_count");
  if (counts.empty()) return 1;
  for (const std::string_view count : split(counts, " ")) {
    if (count.starts_with("Queued:"))
      return std::clamp<std::int64_t>(parse_integer(count.substr(count.find(':') + 1)).value_or(0),
                                      0, kMostCores);
  }
  return 0;
}

// As the submit check counts it: what is left open is the least that it could be.
void set_queued_size(JobRequest& job, std::string_view task_request) {
  const auto text = [&](std::string_view name) { return attribute(job.resources, name); };
  const auto count = [&](std::string_view name) {
    return std::clamp<std::int64_t>(parse_integer(text(name)).value_or(0), 0, kMostCores);
  };
  const bool has_chunks = !text("select").empty();
  const Request asked =
      parse_request(has_chunks ? text("select")
                               : (task_request.empty() ? text("nodes") : task_request))
          .value_or(Request());
  const bool is_spread =
      has_chunks ? text("place").find("scatter") != std::string_view::npos : task_request.empty();
  job.nodes = is_spread ? std::max<std::int64_t>(asked.chunks, 1) : 1;
  job.cores = std::max({asked.cores, count("ncpus"), count("procs"), job.nodes});
  job.gpus = std::max(asked.gpus, count("ngpus"));
  job.walltime_s = std::max<std::int64_t>(parse_duration(text("walltime")).value_or(1), 1);
  const std::int64_t each_bytes =
      std::min(parse_size(text("pmem")).value_or(0), INT64_MAX / job.cores);
  job.memory_bytes =
      text("mem").empty() ? each_bytes * job.cores : parse_size(text("mem")).value_or(0);
  job.exclusive = is_exclusive_place(text("place")) || text("naccesspolicy") == "singlejob" ||
                  text("naccesspolicy") == "singletask";
}

std::optional<QueuedJob> job_with(const JobAttributes& attributes) {
  constexpr std::string_view kResource = "Resource_List.";
  const auto text = [&](std::string_view name) { return valid_utf8(attribute(attributes, name)); };
  const std::string owner = text("Job_Owner");
  if (owner.empty() || text("Job_Id").empty() || text("job_state").empty()) return std::nullopt;
  JobRequest job{.user = text("euser"),
                 .group = text("egroup"),
                 .account = text("Account_Name"),
                 .queue = text("queue"),
                 .tasks = tasks_to_reserve_for(attributes),
                 .time = time_in_qstat(text("ctime"))};
  if (job.user.empty()) job.user = owner.substr(0, owner.find('@'));
  if (is_reservation_id(job.queue)) job.reservation = job.queue;
  if (job.account.empty() && text("project") != kDefaultProject) job.account = text("project");
  for (const auto& [name, value] : attributes) {
    if (name.starts_with(kResource))
      job.resources.emplace(valid_utf8(name.substr(kResource.size())), valid_utf8(value));
  }
  set_queued_size(job, attribute(attributes, "L_Request"));
  return QueuedJob{text("Job_Id"), std::move(job)};
}

// PBS prints nothing for an empty queue, and so does a qstat that may not see others' jobs.
void check_queue_is_empty(const std::string& qstat, const std::string& server) {
  std::vector<std::string> argv = {qstat, "-Bf"};
  if (!server.empty()) argv.push_back(server);
  const std::string status = run_checked(argv);
  if (status.find("state_count") == status.npos)
    throw std::runtime_error("it does not give the server's status");
  if (status.find("Queued:0 Held:0 Waiting:0") == status.npos)
    throw std::runtime_error("it lists no job, though the server has some. Run it as a manager");
}

}  // namespace

std::optional<std::vector<QueuedJob>> read_pbs_queue(const QueueTarget& target) {
  const std::string qstat = find_qstat(target.folder);
  if (qstat.empty()) return std::nullopt;
  const bool is_pbs =
      run_program({qstat, "--version"}).output.find("pbs_version") != std::string::npos;
  // In qstat's usual form, a user's text can pose as another job.
  const std::string delimiter = fresh_delimiter();
  std::vector<std::string> argv = {qstat, "-t", "-x"};
  if (is_pbs) argv = {qstat, "-f", "-F", "dsv", "-D", delimiter};
  if (!target.server.empty()) argv.push_back('@' + target.server);
  std::vector<QueuedJob> jobs;
  std::int64_t unread = 0;
  const std::string rest =
      for_each_piece(argv, is_pbs ? "\n" : "</Job>", [&](std::string_view piece) {
        auto job = job_with(is_pbs ? attributes_in_pbs_line(piece, delimiter)
                                   : attributes_in_torque_xml(piece));
        job ? jobs.push_back(std::move(*job)) : void(unread += piece == "\n" ? 0 : 1);
      });
  const bool is_silent = rest.empty() && jobs.empty() && unread == 0;
  if (is_pbs ? !rest.empty() : !is_silent && rest.find("</Data>") == rest.npos)
    throw std::runtime_error("its answer was cut short");
  if (jobs.empty()) check_queue_is_empty(qstat, target.server);
  if (unread > 0)
    warn(fmt::format("qstat: {} could not be read, and will not reserve", counted(unread, "job")));
  return jobs;
}

}  // namespace jobmeter
