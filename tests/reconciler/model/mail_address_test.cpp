#include "reconciler/model/mail_address.h"

#include <gtest/gtest.h>

#include <stdexcept>

namespace jobmeter {
namespace {

TEST(MailAddress, TakesWhatPeopleHave) {
  for (const char* text : {"ann@example.org", "a.o'neil+hpc@mail.x-y.example", "root@localhost"})
    EXPECT_TRUE(is_mail_address(text)) << text;
}

TEST(MailAddress, RefusesWhatAMailServerCouldTakeForSomethingElse) {
  for (const char* text :
       {"", "ann", "@x", "ann@", "-oQ@x", "|cat@x", "/tmp/f@x", "a%b@x", "a!b@x", "a@b@x", "a b@x",
        "a@x\nBcc: b@x", "a,b@x", "a..b@x", "a@x.", "ann@[127.0.0.1]", "jörg@x"})
    EXPECT_FALSE(is_mail_address(text)) << text;
}

TEST(MailAddress, ReadsAListAsAMailProgramCopiesIt) {
  EXPECT_EQ(mail_addresses_in("\"Lee, Ann\" <ann@x>; mailto:bo@x,\n ann@x , cy@x <cy@x>;"),
            (std::vector<std::string>{"ann@x", "bo@x", "cy@x"}));
  EXPECT_TRUE(mail_addresses_in(" ").empty());
}

TEST(MailAddress, DropsNoAddressOfAListWithASlipInIt) {
  for (const char* text : {"ann@x bo@x", "ann@x Bo <bo@x>", "\"ann@x, bo@x", "Ann <ann@x"})
    EXPECT_THROW(mail_addresses_in(text), std::invalid_argument) << text;
}

}  // namespace
}  // namespace jobmeter
