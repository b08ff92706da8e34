#include "reconciler/pipeline/source_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reconciler/model/digest.h"
#include "reconciler/pipeline/input.h"
#include "reconciler/pipeline/record_reader.h"

namespace jobmeter {
namespace {

constexpr std::size_t kItemsPerBatch = 1'000;
constexpr std::int64_t kBytesPerBatch = 4 << 20;
constexpr std::size_t kItemsPerTransaction = 100'000;

// Whether the file still begins with the bytes that were read last time.
bool only_grew(const Source& source) {
  RunningDigest digest;
  std::int64_t missing = source.cursor->read_bytes;
  Input input(source.path, [&](std::string_view bytes) {
    bytes = bytes.substr(0, static_cast<std::size_t>(missing));
    digest.add(bytes);
    missing -= std::ssize(bytes);
  });
  input.skip_to(missing, 1);
  return missing == 0 && digest.value() == source.cursor->read_digest;
}

class SourceReader {
 public:
  SourceReader(const std::string& cluster, const LogFormat& format,
               const std::function<void(Batch&)>& hand_on)
      : cluster_(cluster), hand_on_(hand_on), log_(format.reader(batch_)) {}

  void read(const Source& source) {
    try {
      read_whole(source);
    } catch (const NotALog& error) {
      // A folder may hold other things too.
      const bool named = source.origin == Source::Origin::kNamed;
      notify(source, named, error.what() + std::string(named ? "" : "; passed over"));
    } catch (const std::runtime_error& error) {
      notify(source, true, error.what());
    }
    finished_file_bytes_ += source.size;
    if (items_in_transaction_ + batch_.size() >= kItemsPerTransaction / 2) commit();
  }

  // With the cursors of the files that were read to their end since the last time.
  void commit() {
    log_->flush();
    batch_.finished = std::exchange(finished_, {});
    items_in_transaction_ = kItemsPerTransaction;
    hand_on(finished_file_bytes_);
  }

 private:
  void read_whole(const Source& source) {
    RunningDigest digest;
    Input input(source.path, [&](std::string_view bytes) { digest.add(bytes); });
    const bool same_file = source.cursor && !source.file_state.empty() && only_grew(source);
    if (!same_file && source.origin == Source::Origin::kRemembered) return;
    const bool resumes = same_file && source.cursor->reader == kReaderVersion;
    if (resumes) {
      input.skip_to(source.cursor->resume_offset, source.cursor->resume_line);
      batch_.resumed.push_back(source.id);
    }
    handed_on_at_ = 0;
    const NextLine next_line = [&] {
      hand_on_if_due(input);
      return input.next_line();
    };
    const std::optional<Position> open_end =
        source.kind == Source::Kind::kLog
            ? log_->read(source, resumes && source.cursor->resume_offset > 0, next_line)
            : read_node_records(source, next_line);
    if (source.file_state.empty()) return;  // A pipe.
    const Position resume =
        open_end.value_or(Position{input.next_line_number(), 1, input.bytes_read()});
    const bool look_again = open_end && source.kind == Source::Kind::kLog;
    finished_.emplace_back(
        source.id, Cursor{look_again ? "" : source.file_state, input.bytes_read(), digest.value(),
                          resume.offset - (resume.column - 1), resume.line});
  }

  // Returns where the last record begins, if it may not be whole yet.
  std::optional<Position> read_node_records(const Source& source, const NextLine& next_line) {
    std::optional<Position> open_end;
    std::int64_t foreign = 0;
    while (const auto line = next_line()) {
      if (!read_node_record_line(*line, source.id, cluster_, batch_)) ++foreign;
      if (!line->terminated) open_end = Position{line->number, 1, line->offset};
    }
    if (foreign > 0) {
      notify(source, false,
             fmt::format("passed over {} of its records, which name a cluster other than '{}'",
                         foreign, cluster_));
    }
    return open_end;
  }

  void hand_on_if_due(const Input& input) {
    if (batch_.size() < kItemsPerBatch && input.bytes_read() - handed_on_at_ < kBytesPerBatch)
      return;
    handed_on_at_ = input.bytes_read();
    hand_on(finished_file_bytes_ + input.file_bytes_read());
  }

  void hand_on(std::int64_t file_bytes_read) {
    items_in_transaction_ += batch_.size();
    batch_.ends_transaction = items_in_transaction_ >= kItemsPerTransaction;
    if (batch_.ends_transaction) items_in_transaction_ = 0;
    batch_.file_bytes_read = file_bytes_read;
    hand_on_(batch_);
    batch_.runs.reserve(kItemsPerBatch);
  }

  void notify(const Source& source, bool is_failure, std::string text) {
    batch_.notices.push_back({source.path, is_failure, std::move(text)});
  }

  const std::string& cluster_;
  const std::function<void(Batch&)>& hand_on_;
  Batch batch_;
  std::unique_ptr<LogReader> log_;
  std::vector<std::pair<std::int64_t, Cursor>> finished_;
  std::size_t items_in_transaction_ = 0;
  std::int64_t handed_on_at_ = 0;
  std::int64_t finished_file_bytes_ = 0;
};

}  // namespace

void read_sources(const std::vector<Source>& sources, const std::string& cluster,
                  const LogFormat& format, const std::function<void(Batch&)>& hand_on) {
  SourceReader reader(cluster, format, hand_on);
  for (const Source& source : sources) reader.read(source);
  reader.commit();
}

}  // namespace jobmeter
