// Any bytes, as a node's spool: through the reader, to matched and measured runs.

#include <algorithm>
#include <cstdlib>

#include "reconciler/figures/corrected_figures.h"
#include "reconciler/reading/record_reader.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobmeter;
  Batch batch;
  for (std::string_view rest(reinterpret_cast<const char*>(data), size); !rest.empty();) {
    const Line line{.text = rest.substr(0, rest.find('\n'))};
    read_node_record_line(line, 1, Cluster{.name = kDefaultCluster}, batch);
    rest.remove_prefix(std::min(rest.size(), line.text.size() + 1));
  }
  std::vector<SpooledRecord> records;
  for (const auto& spooled : batch.records) {
    // With a blank at its end, it is not in the form that nodes write, and is parsed the long way.
    const std::string line = to_json_line(records.emplace_back(*spooled).record);
    if (parse_node_record(line) != spooled->record ||
        parse_node_record(line + ' ') != spooled->record)
      std::abort();
  }
  const Run logged{.job_id = "11.tn1",
                   .start_time = 1'798'220'167,
                   .end_time = 1'798'220'171,
                   .hosts = "tn1*1+tn2*2"};
  for (const MatchedRun& match : match_records({logged}, {}, records)) {
    const Figures figures = figures_of(match.run, Cluster(), match);
    if (figures.cput_s.value_or(0) < 0 || figures.peak_memory_bytes.value_or(0) < 0) std::abort();
  }
  return 0;
}
