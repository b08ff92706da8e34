#include "parsers/slurm/json_export.h"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <vector>

#include "parsers/slurm/json_job.h"
#include "parsers/text.h"

namespace jobmeter {
namespace {

// Lines as one of RapidJSON's input streams, which end in a NUL.
class LineStream {
 public:
  using Ch = char;

  LineStream(const Line& first, const std::function<std::optional<Line>()>& next_line)
      : next_line_(next_line), line_(first), line_offset_(first.offset) {
    at_ = first.text.size() - without_byte_order_mark(first.text).size();
  }

  // These names are RapidJSON's.
  char Peek() { return at_ < line_.text.size() ? line_.text[at_] : peek_beyond(); }
  char Take() {
    const char byte = Peek();
    at_ += byte == '\0' ? 0 : 1;
    return byte;
  }
  std::size_t Tell() const { return static_cast<std::size_t>(line_.offset) + at_; }
  static char* PutBegin() { return nullptr; }  // The rest is for parsing in place.
  static void Put(char) {}
  static std::size_t PutEnd(char*) { return 0; }

  Position position() const {
    const auto offset = static_cast<std::int64_t>(Tell());
    return {line_.number, offset - line_offset_ + 1, offset};
  }
  void note_value() { last_value_offset_ = Tell(); }
  bool is_at_end() const { return is_at_end_; }
  const std::string& flaw() const { return flaw_; }

 private:
  char peek_beyond() {
    while (!is_at_end_ && at_ >= line_.text.size()) {
      if (line_.too_long) {
        stop(fmt::format("the line is longer than {} MiB", kLongestRecordBytes >> 20));
      } else if (line_.terminated && at_ == line_.text.size()) {
        return '\n';
      } else if (Tell() - last_value_offset_ > kLongestRecordBytes) {  // RapidJSON holds it whole.
        stop(fmt::format("a value is longer than {} MiB", kLongestRecordBytes >> 20));
      } else if (const auto line = next_line_()) {
        if (line->number != line_.number) line_offset_ = line->offset;
        line_ = *line;
        at_ = 0;
      } else {
        stop("");
      }
    }
    return is_at_end_ ? '\0' : line_.text[at_];
  }

  void stop(std::string flaw) {
    flaw_ = std::move(flaw);
    is_at_end_ = true;
  }

  const std::function<std::optional<Line>()>& next_line_;
  Line line_;
  std::int64_t line_offset_;
  std::size_t at_ = 0;
  std::size_t last_value_offset_ = Tell();
  bool is_at_end_ = false;
  std::string flaw_;
};

// Follows the path to each value, such as "/jobs/time/start", and passes on those inside a job.
class JobListHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JobListHandler> {
 public:
  JobListHandler(LineStream& stream, const std::function<void(const ExportEntry&)>& on_entry,
                 JsonSummary& summary)
      : stream_(stream), on_entry_(on_entry), summary_(summary) {}

  // These names are RapidJSON's.
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  bool Default() {
    stream_.note_value();
    return true;
  }
  bool Bool(bool value) { return take(value ? "true" : "false"); }
  bool String(const char* text, rapidjson::SizeType size, bool) { return take({text, size}); }
  bool Key(const char* text, rapidjson::SizeType size, bool) {
    constexpr rapidjson::SizeType kLongestKey = 64;
    path_.resize(open_.back());
    (path_ += '/').append(text, std::min(size, kLongestKey));
    summary_.is_slurms = summary_.is_slurms || path_ == "/meta";
    return Default();
  }
  bool StartObject() {
    if (open_.size() == kJobDepth && path_ == kJobs) {
      const Position after = stream_.position();
      job_.emplace(Position{after.line, after.column - 1, after.offset - 1});
    }
    return open();
  }
  bool EndObject(rapidjson::SizeType) {
    close();
    if (job_ && open_.size() == kJobDepth) {
      job_->hand_on(on_entry_);
      job_.reset();
    } else if (job_) {
      job_->end_object(path_in_job());
    }
    return Default();
  }
  bool StartArray() {
    if (path_ == kJobs) summary_.is_slurms = summary_.has_job_list = true;
    return open();
  }
  bool EndArray(rapidjson::SizeType) {
    close();
    return Default();
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  std::string_view unfinished_jobs_cluster() const { return job_ ? job_->cluster() : ""; }

 private:
  static constexpr std::string_view kJobs = "/jobs";
  static constexpr std::size_t kJobDepth = 2;

  bool open() {
    open_.push_back(path_.size());
    return open_.size() <= kDeepestJsonNesting && Default();
  }
  void close() {
    path_.resize(open_.back());
    open_.pop_back();
  }
  std::string_view path_in_job() const {
    return std::string_view(path_).substr(std::min(path_.size(), kJobs.size() + 1));
  }

  bool take(std::string_view value) {
    constexpr std::size_t kLongestErrorBytes = 200;
    if (job_) {
      job_->add(path_in_job(), value);
    } else if (summary_.error.empty() &&
               (path_ == "/errors/description" || path_ == "/errors/error")) {
      summary_.error = value.substr(0, kLongestErrorBytes);
    }
    return Default();
  }

  LineStream& stream_;
  const std::function<void(const ExportEntry&)>& on_entry_;
  JsonSummary& summary_;
  std::string path_;
  std::vector<std::size_t> open_;  // The length of the path of each object and list that is open.
  std::optional<JsonJob> job_;
};

std::string json_flaw(rapidjson::ParseErrorCode code, const LineStream& stream) {
  if (stream.is_at_end()) return "the JSON is cut short";
  if (code == rapidjson::kParseErrorTermination)
    return fmt::format("the JSON is nested more than {} deep", kDeepestJsonNesting);
  std::string_view cause = rapidjson::GetParseError_En(code);
  cause.remove_suffix(1);  // Its full stop.
  return fmt::format("the JSON is damaged ({})", cause);
}

}  // namespace

JsonSummary read_json_export(const Line& first,
                             const std::function<std::optional<Line>()>& next_line,
                             const std::function<void(const ExportEntry&)>& on_entry) {
  constexpr unsigned kFlags =
      rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseStopWhenDoneFlag;
  JsonSummary summary;
  LineStream stream(first, next_line);
  JobListHandler handler(stream, on_entry, summary);
  rapidjson::Reader reader;
  do {
    if (const auto result = reader.Parse<kFlags>(stream, handler); result.IsError()) {
      summary.flaw = json_flaw(result.Code(), stream);
      break;
    }
    rapidjson::SkipWhitespace(stream);
  } while (!stream.is_at_end());
  if (!stream.flaw().empty()) summary.flaw = stream.flaw();
  summary.flaw_position = stream.position();
  summary.unfinished_jobs_cluster = handler.unfinished_jobs_cluster();
  return summary;
}

}  // namespace jobmeter
