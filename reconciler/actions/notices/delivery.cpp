#include "reconciler/actions/notices/delivery.h"

#include <fmt/format.h>

#include <ctime>
#include <ostream>

#include "common/messages.h"
#include "common/run_program.h"
#include "parsers/text.h"
#include "reconciler/actions/notices/mime.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/pdf.h"
#include "reconciler/store/sqlite/file_access.h"

namespace jobmeter {
namespace {

std::string with_commas(const std::vector<std::string>& names) {
  return fmt::to_string(fmt::join(names, ", "));
}

std::string hook_input_of(const Letter& letter) {
  const nlohmann::json notice = {
      {"kind", name_of(letter.head.kind)},
      {"trial", letter.head.is_trial},
      {"users", letter.head.users},
      {"addresses", letter.addresses},
      {"subject", printable(letter.body.subject)},
      {"text", letter.body.text.str()},
      {"link", letter.link.empty() ? nullptr : nlohmann::json(letter.link)},
      {"facts", letter.body.facts}};
  return notice.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

class Courier {
 public:
  Courier(const std::filesystem::path& database, const NoticeSettings& settings, std::ostream& out)
      : database_(database),
        settings_(settings),
        out_(out),
        makes_pdf_(can_run(settings.pdf_converter)) {}

  void deliver(const Letter& letter) {
    std::size_t left = letter.ways.size();
    for (const Via via : letter.ways) {
      if (hand_over(letter, via)) log(letter, via, --left == 0 && !letter.lacks_address);
    }
    if (left > 0) ++failures_;
  }

  std::int64_t failures() const { return failures_; }

 private:
  MailFile file_of(const Attachment& attachment) {
    try {
      if (makes_pdf_)
        return {attachment.name + ".pdf", "application/pdf",
                pdf_of(attachment.html, settings_.pdf_converter)};
    } catch (const std::runtime_error& error) {
      warn(fmt::format("invoices are attached as HTML, since {}", error.what()));
      makes_pdf_ = false;
    }
    return {attachment.name + ".html", "text/html; charset=UTF-8", attachment.html};
  }

  void run(const std::vector<std::string>& argv, const std::string& input) const {
    run_checked(argv,
                {.input = input, .timeout_s = settings_.timeout_s, .is_killed_when_late = true});
  }

  void send_mail(const Letter& letter) {
    Mail mail{settings_.from.value(), letter.addresses, letter.body.subject,
              letter.body.text.str()};
    if (letter.body.attachment) mail.file = file_of(*letter.body.attachment);
    // With -i, a line that has only a dot does not end the message.
    run({settings_.sendmail, "-t", "-i", "-f", mail.from.address}, mime_of(mail));
  }

  bool hand_over(const Letter& letter, Via via) {
    if (hung_.contains(via)) return false;
    try {
      via == Via::kMail ? send_mail(letter) : run({settings_.hook}, hook_input_of(letter));
      return true;
    } catch (const LateProgramError& error) {
      hung_.insert(via);
      complain(letter, error);
    } catch (const std::runtime_error& error) {
      complain(letter, error);
    }
    return false;
  }

  void complain(const Letter& letter, const std::exception& error) {
    constexpr std::int64_t kMostErrorsShown = 5;
    if (errors_shown_++ < kMostErrorsShown)
      report_error(fmt::format("cannot send '{}': {}", letter.body.subject, error.what()));
  }

  void log(const Letter& letter, Via via, bool is_last) {
    Database database(database_, Database::Access::kWrite);
    log_notice(database,
               {letter.head, std::time(nullptr), via, is_last, with_commas(letter.head.users),
                with_commas(letter.addresses), valid_utf8(letter.body.subject)},
               letter.head.topics);
    out_ << printable(fmt::format("Sent to {}: {}",
                                  via == Via::kMail ? with_commas(letter.addresses) : "the hook",
                                  letter.body.subject))
         << '\n'
         << std::flush;
  }

  const std::filesystem::path& database_;
  const NoticeSettings& settings_;
  std::ostream& out_;
  bool makes_pdf_;
  std::set<Via> hung_;  // Not tried again in this run.
  std::int64_t failures_ = 0;
  std::int64_t errors_shown_ = 0;
};

// It does not wait for a reconcile, since the news may be that the reconcile hangs.
void note_setting(const std::filesystem::path& path, const char* name, const std::string& value) {
  if (WriterLock::is_held(path)) return;
  Database database(path, Database::Access::kWrite);
  database.transaction([&] { database.set_setting(name, value); });
}

}  // namespace

bool deliver(const std::filesystem::path& database, const std::vector<Letter>& letters,
             const NoticeSettings& settings, std::ostream& out) {
  // What cannot be logged, as on a full disk, would go out again and again. So this write is first.
  if (!letters.empty())
    note_setting(database, "notices_tried_at", std::to_string(std::time(nullptr)));
  Courier courier(database, settings, out);
  for (const Letter& letter : letters) courier.deliver(letter);
  const std::string trouble =
      courier.failures() == 0 ? "" : counted(courier.failures(), "notice") + " could not be sent";
  if (!trouble.empty()) report_error(trouble + "; the next run tries again");
  if (Database(database, Database::Access::kRead).setting(kNoticeTroubleSetting).value_or("") !=
      trouble)
    note_setting(database, kNoticeTroubleSetting, trouble);
  return trouble.empty();
}

void print_letters(std::ostream& out, const std::vector<Letter>& letters) {
  for (const Letter& letter : letters) {
    std::vector<std::string> to = letter.addresses.empty() ? letter.head.users : letter.addresses;
    if (!letter.ways.contains(Via::kMail)) to.clear();
    if (letter.ways.contains(Via::kHook)) to.emplace_back("the hook");
    out << printable("To: " + (to.empty() ? "nobody" : with_commas(to))) << '\n'
        << printable("Subject: " + letter.body.subject) << '\n';
    if (letter.body.attachment) out << "Attached: " << letter.body.attachment->name << '\n';
    out << '\n' << letter.body.text.str() << "\n--------\n";
  }
}

}  // namespace jobmeter
