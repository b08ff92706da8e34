#include "mom_hook/config/config.h"

#include <gmock/gmock.h>

#include "mom_hook/status.h"
#include "mom_hook/system/files.h"
#include "parsers/text.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

using testing::ThrowsMessage;

TEST(NodeConfig, AnEmptyFileGivesWorkingDefaults) {
  const Config config = parse_config("", "node.conf");
  EXPECT_EQ(config.state_dir, "/var/lib/jobmeter/state");
  EXPECT_FALSE(config.host.empty());
}

TEST(NodeConfig, UntidyFilesGiveTheSameSettings) {
  for (const char* text :
       {"host = n1\nstate_dir = /s\n", "host=n1\nstate_dir=/s/", "# note\rhost=n1\rstate_dir=/s\r",
        "\xEF\xBB\xBFhost = n1\r\n\r\n\tstate_dir = /s \r\n",
        "\u00A0host\u00A0=\u00A0n1\u200B\n\u00A0\nstate_dir = /s\u00A0# note",
        "host = \u201Cn1\u201D\nstate_dir = /s ; note\n",
        "; note\nhost = \"n1\" # note\nstate_dir = '/s'\ncluster =\n"}) {
    const Config config = parse_config(text, "node.conf");
    EXPECT_EQ(config.host, "n1") << text;
    EXPECT_EQ(config.state_dir, "/s") << text;
    EXPECT_EQ(config.cluster, std::nullopt) << text;
  }
}

TEST(NodeConfig, ARouteTakesTheUsualWordsForYesAndNo) {
  const Config config = parse_config("ssh_route = True\ntask_route = OFF\n", "node.conf");
  EXPECT_EQ(config.ssh_route, RouteSetting::kYes);
  EXPECT_EQ(config.task_route, RouteSetting::kNo);
}

TEST(NodeConfig, AnErrorNamesTheFileTheLineAndTheCause) {
  for (const auto& [line, cause] : std::map<std::string, std::string>{
           {"hots = n1", "there is no key called hots"},
           {"host n1", "expected key = value"},
           {"cluster = b", "cluster is set twice"},
           {"host = ../n1", "host must be a host name"},
           {"state_dir = state", "state_dir must be an absolute path"},
           {"ssh_route = maybe", "ssh_route must be auto, yes or no"},
           {"keep_days = 0", "keep_days must be a whole number from 1 to 1000000"},
           {"deadline_factor = 26", "deadline_factor must be a whole number from 1 to 25"},
           {"socket = /" + std::string(107, 's'), "socket has over 107 characters"}}) {
    const std::string text = "cluster = a\n" + line;
    EXPECT_THAT([&] { parse_config(text, "node.conf"); },
                ThrowsMessage<BadConfig>("node.conf:2: " + cause));
  }
}

TEST(NodeConfig, AnUpgradeChangesOnlyTheOldKey) {
  for (const auto& [before, after] : std::map<std::string, std::string>{
           {"mom_home=/m", "scheduler_home=/m"},
           {"\xEF\xBB\xBFmom_home = /m\r\n", "\xEF\xBB\xBFscheduler_home = /m\r\n"},
           {"# mom_home = /x\r\t mom_home\u00A0= '/m' ; mom_home\r",
            "# mom_home = /x\r\t scheduler_home\u00A0= '/m' ; mom_home\r"},
           {"cluster = mom_home\nmom_home = /m\n", "cluster = mom_home\nscheduler_home = /m\n"},
           {"mom_home = /m/\nscheduler_home = /m\n", "#mom_home = /m/\nscheduler_home = /m\n"},
           {"mom_home =\nmom_home = /m\n", "scheduler_home =\nscheduler_home = /m\n"},
           {"scheduler_home =\nmom_home = /m\n", "scheduler_home =\nscheduler_home = /m\n"}}) {
    EXPECT_EQ(upgraded_config(before), after);
    EXPECT_EQ(upgraded_config(after), after);
    EXPECT_EQ(parse_config(after, "node.conf").scheduler_home, "/m") << after;
  }
}

TEST(NodeConfig, AnUpgradeDoesNotChooseBetweenTwoHomes) {
  const std::string text = "scheduler_home = /a\nmom_home = /b\n";
  EXPECT_EQ(upgraded_config(text), text);
  EXPECT_THAT([&] { parse_config(text, "node.conf"); },
              ThrowsMessage<BadConfig>(testing::HasSubstr(":2: mom_home is now called")));
}

TEST(NodeConfig, EverySettingInTheExampleParses) {
  const std::string example = read_file(JOBMETER_SOURCE_DIR "/packaging/node.conf").value();
  std::string uncommented;
  for (const std::string_view line : split_lines(example)) {
    if (line.size() > 1 && line[1] != ' ') uncommented.append(line.substr(1)) += '\n';
  }
  const Config config = parse_config(uncommented, "node.conf");
  const Config defaults = parse_config(example, "node.conf");
  EXPECT_TRUE(config.shared_dir && !defaults.shared_dir);
  EXPECT_EQ(config.sample_interval, defaults.sample_interval);
  EXPECT_EQ(config.records_dir, defaults.records_dir);
}

TEST(Status, NamesStayTextInTablesAndSpreadsheets) {
  const std::vector<NodeRecord> running = {{.job_id = "=1,\"2\"",
                                            .user = "a\x1b[2J",
                                            .closed_ms = 10'000,
                                            .cpu_usec = 25'000'000,
                                            .gaps = {"no_ssh_route", "still_running"}}};
  EXPECT_EQ(format_status(running, "table"),
            "job_id  user      open_s  cput_s  busy_cores  ambiguous_s  gaps\n"
            "=1,\"2\"  a\\x1b[2J      10   25.00        2.50            -  no_ssh_route\n");
  EXPECT_THAT(format_status(running, "csv"),
              testing::EndsWith("\n\"'=1,\"\"2\"\"\",a\\x1b[2J,10,25.00,2.50,,no_ssh_route\n"));
}

}  // namespace
}  // namespace jobmeter::node
