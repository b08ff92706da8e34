#include "reconciler/schedulers/pbs/next_request.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/run_program.h"
#include "parsers/hosts.h"
#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/model/resources.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kMib = 1 << 20;
constexpr std::int64_t kMibPerGib = 1024;

std::int64_t divided_up(std::int64_t whole, std::int64_t parts) {
  return (whole + parts - 1) / parts;
}

std::string size_text(std::int64_t mebibytes) {
  return mebibytes % kMibPerGib == 0 ? fmt::format("{}gb", mebibytes / kMibPerGib)
                                     : fmt::format("{}mb", mebibytes);
}

std::optional<std::int64_t> mebibytes_in(const std::optional<std::string>& size) {
  const auto bytes = size ? parse_size(*size) : std::nullopt;
  return bytes > 0 ? std::optional((*bytes - 1) / kMib + 1) : std::nullopt;
}

// One term of PBS's `select` or of Torque's `nodes`, such as 2:ncpus=8:mem=4gb.
struct Chunk {
  explicit Chunk(std::string_view text) {
    for (const std::string_view word : split(text, ":")) words.emplace_back(word);
    const auto number = parse_integer(words.front());
    has_count = number > 0 && number <= kMostCores;
    if (!has_count) return;
    count = *number;
    words.erase(words.begin());
  }

  auto place_of(std::string_view name) {
    const std::string start = fmt::format("{}=", name);
    return std::ranges::find_if(words, [&](const auto& word) { return word.starts_with(start); });
  }
  std::optional<std::string> value(std::string_view name) {
    const auto word = place_of(name);
    return word == words.end() ? std::nullopt : std::optional(word->substr(name.size() + 1));
  }
  std::int64_t number(std::string_view name, std::int64_t usual) {
    return std::clamp<std::int64_t>(parse_integer(value(name).value_or("")).value_or(usual), 0,
                                    kMostCores);
  }
  void set(std::string_view name, const auto& given) {
    const auto word = place_of(name);
    (word == words.end() ? words.emplace_back() : *word) = fmt::format("{}={}", name, given);
  }
  void lower(std::string_view name, std::int64_t most) {
    if (number(name, 0) > most) set(name, most);
  }
  void drop(std::string_view name) {
    if (const auto word = place_of(name); word != words.end()) words.erase(word);
  }
  std::string text() const {
    const std::string rest = fmt::to_string(fmt::join(words, ":"));
    return has_count || count > 1 ? fmt::format("{}{}{}", count, rest.empty() ? "" : ":", rest)
                                  : rest;
  }

  bool has_count = false;  // Torque takes a host's name in its place.
  std::int64_t count = 1;
  std::vector<std::string> words;
};

class Shape {
 public:
  Shape(std::string_view text, bool is_select, std::int64_t node_count)
      : is_select_(is_select), cores_(is_select ? "ncpus" : "ppn") {
    std::int64_t count = 0;
    if (!is_select) for_all_ = text.substr(std::min(text.find('#'), text.size()));
    text.remove_suffix(for_all_.size());
    for (const std::string_view term : split(text, "+")) count += chunks_.emplace_back(term).count;
    per_node_ = std::max<std::int64_t>(count / node_count, 1);
  }

  void keep_nodes(std::int64_t nodes) {
    std::int64_t left = nodes * per_node_;
    for (Chunk& chunk : chunks_) left -= chunk.count = std::min(chunk.count, left);
    std::erase_if(chunks_, [](const Chunk& chunk) { return chunk.count == 0; });
  }

  void give_cores(std::int64_t per_node, bool are_more) {
    if (per_node < per_node_) join_chunks(per_node);
    const std::int64_t cores = divided_up(per_node, per_node_);
    for (Chunk& chunk : chunks_) {
      are_more ? chunk.set(cores_, std::max(cores, chunk.number(cores_, 1)))
               : chunk.lower(cores_, cores);
      // Ranks and threads would otherwise crowd the cores that are left.
      chunk.lower("mpiprocs", cores);
      chunk.lower("ompthreads", cores / std::max<std::int64_t>(chunk.number("mpiprocs", 1), 1));
    }
  }

  void give_gpus(std::int64_t per_node) {
    for (Chunk& chunk : chunks_) {
      chunk.lower(gpus(), divided_up(per_node, per_node_));
      if (per_node > 0) continue;
      for (const char* name : {gpus(), "gpu_type", "gpu_model", "gputype"}) chunk.drop(name);
      // Torque's modes of a GPU.
      std::erase_if(chunk.words, [](const std::string& word) {
        return word == "exclusive_thread" || word == "exclusive_process" || word == "reseterr";
      });
    }
  }

  void give_memory(std::int64_t mebibytes_per_node, bool is_more) {
    for (Chunk& chunk : chunks_) {
      chunk.set("mem", size_text(divided_up(mebibytes_per_node, per_node_)));
      if (const auto limit = mebibytes_in(chunk.value("vmem")); limit && is_more)
        chunk.set("vmem", size_text(std::max(2 * *limit, mebibytes_per_node / per_node_)));
    }
  }

  std::string option() const {
    std::vector<std::string> terms;
    terms.reserve(chunks_.size());
    for (const Chunk& chunk : chunks_) terms.push_back(chunk.text());
    const std::string text =
        fmt::format("{}={}{}", is_select_ ? "select" : "nodes", fmt::join(terms, "+"), for_all_);
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 ||
             std::string_view("=:+_-.,/@").find(static_cast<char>(c)) != std::string_view::npos;
    };
    return std::ranges::all_of(text, is_plain) ? text : sh_quoted(text);
  }

 private:
  const char* gpus() const { return is_select_ ? "ngpus" : "gpus"; }

  // Each chunk has a core at least, so fewer cores take fewer chunks. Those that stay get the
  // others' memory and GPUs.
  void join_chunks(std::int64_t per_node) {
    for (Chunk& chunk : chunks_) {
      const std::int64_t before = chunk.count;
      chunk.count = divided_up(before * per_node, per_node_);
      for (const char* name : {"mem", "vmem"}) {
        if (const auto size = mebibytes_in(chunk.value(name)); size && *size < INT64_MAX / before)
          chunk.set(name, size_text(divided_up(*size * before, chunk.count)));
      }
      if (const std::int64_t count = chunk.number(gpus(), 0); count > 0)
        chunk.set(gpus(), divided_up(count * before, chunk.count));
    }
    per_node_ = per_node;
  }

  bool is_select_;
  const char* cores_;
  std::vector<Chunk> chunks_;
  std::string for_all_;        // Such as Torque's "#shared".
  std::int64_t per_node_ = 1;  // Several chunks may have shared a node.
};

// Torque's memory is asked for apart from its nodes: `mem` for the whole job, or `pmem` for a core.
void add_torque_memory(const Run& run, const Wishes& wishes, std::vector<std::string>& options) {
  const std::int64_t nodes = wishes.nodes.value_or(run.node_count.value_or(1));
  const std::int64_t cores = std::max<std::int64_t>(first_node_cores(run).value_or(1), 1);
  const auto each = mebibytes_in(resource_in(run.requested, "pmem"));
  std::optional<std::int64_t> per_node;
  if (wishes.memory_gib_per_node) per_node = *wishes.memory_gib_per_node * kMibPerGib;
  if (each && !per_node && wishes.cores_per_node < cores && wishes.cores_per_node)
    per_node = *each * cores;
  if (!per_node) return;
  if (each)
    options.push_back("pmem=" +
                      size_text(divided_up(*per_node, wishes.cores_per_node.value_or(cores))));
  if (wishes.memory_gib_per_node && (!each || resource_in(run.requested, "mem")))
    options.push_back("mem=" + size_text(*per_node * nodes));
  const auto limit = mebibytes_in(resource_in(run.requested, "vmem"));
  if (limit && wishes.needs_more_memory)
    options.push_back("vmem=" + size_text(std::max(2 * *limit, *per_node * nodes)));
}

void add_shape(const Run& run, const Wishes& wishes, std::vector<std::string>& options) {
  const std::int64_t nodes = std::max<std::int64_t>(run.node_count.value_or(1), 1);
  const std::int64_t cores = first_node_cores(run).value_or(1);
  const auto select = resource_in(run.requested, "select");
  const auto listed = resource_in(run.requested, "nodes");
  Shape shape(select.value_or(listed.value_or(fmt::format("{}:ppn={}", nodes, cores))),
              select.has_value(), nodes);
  const std::string before = shape.option();
  if (wishes.nodes) shape.keep_nodes(*wishes.nodes);
  if (wishes.cores_per_node)
    shape.give_cores(*wishes.cores_per_node, *wishes.cores_per_node > cores);
  if (wishes.gpus_per_node) shape.give_gpus(*wishes.gpus_per_node);
  if (wishes.memory_gib_per_node && select)
    shape.give_memory(*wishes.memory_gib_per_node * kMibPerGib, wishes.needs_more_memory);
  if (shape.option() != before) options.push_back(shape.option());
  if (!select) add_torque_memory(run, wishes, options);
}

}  // namespace

std::string qsub_request_for(const Run& run, const Wishes& wishes) {
  std::vector<std::string> options;
  add_shape(run, wishes, options);
  if (wishes.walltime_s) options.push_back("walltime=" + format_duration(*wishes.walltime_s));
  if (wishes.cpu_time_s) options.push_back("cput=" + format_duration(*wishes.cpu_time_s));
  const std::string text = fmt::to_string(fmt::join(options, " -l "));
  // A backtick would end the part that is shown as code.
  return text.empty() || text.find('`') != text.npos ? "" : fmt::format("`-l {}`", text);
}

Exceeded pbs_limit_exceeded(const Run& run) {
  constexpr std::int64_t kBurstOfCores = -24;
  constexpr std::int64_t kSumOfCores = -25;
  constexpr std::int64_t kCpuTime = -28;
  constexpr std::int64_t kTorqueCpuTime = -12;  // To PBS it means something else.
  if (run.exit_status == kBurstOfCores || run.exit_status == kSumOfCores) return Exceeded::kCores;
  const bool is_cpu_time = run.exit_status == kCpuTime || run.exit_status == kTorqueCpuTime;
  return is_cpu_time && run.outcome == Outcome::kTimeout ? Exceeded::kCpuTime : Exceeded::kNone;
}

}  // namespace jobmeter
