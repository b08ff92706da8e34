#include "parsers/pbs/placement.h"

#include <algorithm>
#include <utility>

#include "parsers/values.h"
#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

constexpr bool is_host_byte(char c) { return c != '/' && c != '+' && c != '*' && c != ' '; }
constexpr bool is_name_byte(char c) {
  return c != ':' && c != '+' && c != '=' && c != '(' && c != ')' && c != '#' && c != ' ';
}
constexpr bool is_not_double_quote(char c) { return c != '"'; }
constexpr bool is_not_single_quote(char c) { return c != '\''; }
constexpr bool is_bare_value_byte(char c) { return is_name_byte(c) || c == '='; }

const x3::uint_parser<std::uint32_t, 10, 1, 9> kCount;
const RunOf<is_name_byte> kName;
const auto kResourceValue = ('"' >> -RunOf<is_not_double_quote>() >> '"') |
                            ('\'' >> -RunOf<is_not_single_quote>() >> '\'') |
                            (RunOf<is_bare_value_byte>() % +x3::lit(' '));
const auto kOtherResource = kName >> -('=' >> -kResourceValue);

const auto kGpuKey = -x3::lit('n') >> "gpu" >> -x3::lit('s') >> '=';

struct HostReader {
  void add_host(std::string_view name) {
    hosts.push_back({name, 1});
    slots = 0;
  }
  void add_slot(std::uint32_t slot) {
    first_slot = slot;
    hosts.back().cores = ++slots;
  }
  bool end_range(std::uint32_t last_slot) {
    hosts.back().cores = slots += last_slot - first_slot;
    return last_slot >= first_slot;
  }
  void set_cores(std::uint32_t cores) { hosts.back().cores = cores; }

  std::vector<HostCores> hosts;
  std::int64_t first_slot = 0;
  std::int64_t slots = 0;
};

const auto kSlotRange = kCount[kCall<&HostReader::add_slot>] >>
                        -('-' >> kCount[kCall<&HostReader::end_range>]);
const auto kHostEntry = x3::raw[RunOf<is_host_byte>()][kCall<&HostReader::add_host>] >>
                        -('/' >> kSlotRange % ',') >>
                        -('*' >> kCount[kCall<&HostReader::set_cores>]);
const auto kExecHost = kHostEntry % '+' >> -x3::lit('+') >> x3::eoi;

struct VnodeReader {
  void add_chunk(std::string_view vnode) { chunks.push_back({vnode}); }
  void add_cores(std::uint32_t count) {
    chunks.back().cores = chunks.back().cores.value_or(0) + count;
  }
  void add_gpus(std::uint32_t count) {
    chunks.back().gpus = chunks.back().gpus.value_or(0) + count;
  }

  std::vector<VnodeChunk> chunks;
};

const auto kVnodeResources =
    *(':' >> (("ncpus=" >> kCount[kCall<&VnodeReader::add_cores>]) |
              (kGpuKey >> kCount[kCall<&VnodeReader::add_gpus>]) | kOtherResource));
const auto kFirstVnode = x3::raw[kName][kCall<&VnodeReader::add_chunk>] >> kVnodeResources;
const auto kVnodeChunk =
    ('(' >> kFirstVnode >> *('+' >> kName >> kVnodeResources) >> ')') | kFirstVnode;
const auto kExecVnode = kVnodeChunk % '+' >> x3::eoi;

struct RequestReader {
  void set_count(std::uint32_t count) { chunk.chunks = count; }
  void set_cores(std::uint32_t count) { chunk.cores = count; }
  void set_gpus(std::uint32_t count) { chunk.gpus = count; }
  void set_ranks(std::uint32_t count) { chunk_ranks = count; }
  void set_threads(std::uint32_t count) { threads_per_rank = count; }
  bool end_chunk() {
    const std::int64_t more = std::min(chunk.chunks * std::exchange(chunk_ranks, 1), kMostCores);
    ranks.ranks += more;
    ranks.threads += std::min(more * std::exchange(threads_per_rank, 1), kMostCores);
    sum = {sum.chunks + chunk.chunks, sum.cores + chunk.chunks * chunk.cores,
           sum.gpus + chunk.chunks * chunk.gpus};
    chunk = {1, 1, 0};
    return std::max({sum.chunks, sum.cores, sum.gpus}) <= kMostCores;
  }

  Request sum;
  Request chunk{1, 1, 0};
  Ranks ranks;
  std::int64_t chunk_ranks = 1;
  std::int64_t threads_per_rank = 1;
};

const auto kWholeCount = &(kCount >> !kName) >> kCount;  // "16core" is a name.
const auto kRequestItem =
    ((x3::lit("ncpus=") | "ppn=" | "lprocs=") >> kWholeCount[kCall<&RequestReader::set_cores>]) |
    (kGpuKey >> kWholeCount[kCall<&RequestReader::set_gpus>]) |
    ("mpiprocs=" >> kWholeCount[kCall<&RequestReader::set_ranks>]) |
    ("ompthreads=" >> kWholeCount[kCall<&RequestReader::set_threads>]) | kOtherResource;
const auto kChunkCount = -x3::lit("tasks=") >> kWholeCount[kCall<&RequestReader::set_count>];
const auto kRequestChunk = -x3::lit("-L ") >> (kChunkCount | kRequestItem) >>
                           *(':' >> kRequestItem) >> x3::eps[kCall<&RequestReader::end_chunk>];
const auto kRequest = kRequestChunk % '+' >> *('#' >> kName) >> x3::eoi;

struct PlaceReader {
  void set_exclusive() { exclusive = true; }

  bool exclusive = false;
};

const auto kExclusive = "excl" >> -x3::lit("host") >> &(':' | x3::eoi);
const auto kPlace =
    (kExclusive[kCall<&PlaceReader::set_exclusive>] | kOtherResource) % ':' >> x3::eoi;

}  // namespace

std::optional<std::vector<HostCores>> parse_exec_host(std::string_view text) {
  HostReader reader;
  if (!parses_start(text, kExecHost, reader)) return std::nullopt;
  return std::move(reader.hosts);
}

std::optional<std::vector<VnodeChunk>> parse_exec_vnode(std::string_view text) {
  VnodeReader reader;
  if (!parses_start(text, kExecVnode, reader)) return std::nullopt;
  return std::move(reader.chunks);
}

std::optional<Request> parse_request(std::string_view text) {
  RequestReader reader;
  // A value may hold spaces, so the requests of a -L list are taken apart first.
  for (std::string_view rest = unquoted(text); !rest.empty();) {
    const std::string_view list = rest.substr(0, rest.find(" -L "));
    if (!parses_start(list, kRequest, reader)) return std::nullopt;
    rest.remove_prefix(std::min(rest.size(), list.size() + 1));
  }
  return reader.sum.chunks > 0 ? std::optional(reader.sum) : std::nullopt;
}

std::optional<Ranks> parse_ranks(std::string_view text) {
  RequestReader reader;
  if (text.find("mpiprocs=") == text.npos || !parses_start(unquoted(text), kRequest, reader)) {
    return std::nullopt;
  }
  return reader.ranks;
}

bool is_exclusive_place(std::string_view text) {
  PlaceReader reader;
  return parses_start(unquoted(text), kPlace, reader) && reader.exclusive;
}

}  // namespace jobmeter
