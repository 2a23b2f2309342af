#include "foundation/formats/line_filter.h"

#include <gtest/gtest.h>

#include <random>

#include "foundation/base/lists.h"
#include "system/platform/process.h"

namespace gpuready {
namespace {

TEST(LineFilter, RefusesWhatItWouldGetWrong) {
  for (const Strings& command : std::vector<Strings>{{"grep", "torch"},
                                                     {"grep", "-vw", "torch"},
                                                     {"grep", "-vE", "(a*)*b"},
                                                     {"grep", "-vE", "a{2}"},
                                                     {"grep", "-v", "\\(a"},
                                                     {"sed", "-n", "/a/d"},
                                                     {"sed", "/a/,/b/d"},
                                                     {"sed", "-E", "s/a|ab/c/"},
                                                     {"sed", "s/\\(a\\)/\\1/"},
                                                     {"sed", "s/a/b/2"},
                                                     {"awk", "1"}})
    EXPECT_FALSE(LineFilter::parse(command)) << join(command, " ");
  EXPECT_FALSE(LineFilter::parse({"grep", "-v", "hash"}).value().apply("a \\\n --hash=b\nc"));
}

// Windows has neither program.
#ifdef __linux__
TEST(LineFilter, AgreesWithGrepAndSed) {
  const std::string text = "torch==2.1\nTorchVision[a]>=0.1 # b|c\n  numpy\r\n-f (x)\ntorch+cu?\n";
  const Strings pieces =
      words(R"(torch ^ $ . * + ? | \| ( ) \( \) \s \b \. \+ == [<>=] [^a-z] [[:space:]] \[ a V)");
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int compared = 0;
  for (int round = 0; round < 600; ++round) {
    std::string pattern;
    for (auto count = 1 + random() % 4; count > 0; --count)
      pattern += pieces[random() % pieces.size()];
    const std::vector<Strings> forms = {{"grep", "-v", pattern},
                                        {"grep", "-viE", pattern},
                                        {"sed", "/" + pattern + "/d"},
                                        {"sed", "-E", "s/" + pattern + "/<&$1>/"},
                                        {"sed", "s/" + pattern + "/_/g"}};
    const Strings& command = forms[random() % forms.size()];
    const auto filter = LineFilter::parse(command);
    if (!filter) continue;
    Strings argv = {"/bin/sh", "-c", R"(printf %s "$0" | "$@")", text};
    append(argv, command);
    const auto real = platform::run({.argv = argv, .variables = {{"LC_ALL", "C"}}}).value();
    EXPECT_EQ(words(filter->apply(text).value(), "\n"), words(real.output, "\n"))
        << join(command, " ");
    ++compared;
  }
  EXPECT_GT(compared, 300);
}
#endif

}  // namespace
}  // namespace gpuready
