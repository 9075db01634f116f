#include "offloader/driver/options.h"

#include "offloader/driver/project.h"
#include "tests/driver/scratch.h"

namespace clocl::driver {
namespace {

using testing::ElementsAre;

class CommandLine : public InScratch {
 protected:
  CommandLine() {
    for (const char* name : {"a.c", "b.cpp", "lib.a"}) put(name, "");
    std::filesystem::current_path(at(""));
  }
  ~CommandLine() override { std::filesystem::current_path(before_); }

  static Options parse(const std::string& line) { return parse_command_line(split_words(line)).value(); }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

TEST_F(CommandLine, SortsOurWordsFromTheCompilersAndThePrograms) {
  const Options options =
      parse("-I inc a.c --metric '-x (.*)' -DN=4 -D M -pthread b.cpp lib.a -l z -O2 --seed=7 -- -o --budget 5");
  EXPECT_THAT(options.project.sources.at(1).flags, ElementsAre("-Iinc", "-DN=4", "-DM", "-pthread", "-O2", "-g1"));
  EXPECT_THAT(options.project.link_flags, ElementsAre(at("lib.a"), "-lz", "-pthread", "-lm"));
  EXPECT_THAT(options.arguments, ElementsAre("-o", "--budget", "5"));
  EXPECT_EQ(options.metric, "-x (.*)");
  EXPECT_EQ(options.search.seed, 7);
  EXPECT_EQ(options.output, "a.clocl");
  EXPECT_EQ(options.budget_seconds, 120);
}

TEST_F(CommandLine, TheSmallSizeRedefinesMacrosAndReplacesArguments) {
  const Options real = parse("a.c -DN=4000 --small-flags '-DN=40 -D M' --small-args '5 x' -- 500");
  EXPECT_THAT(real.project.sources[0].flags, ElementsAre("-O3", "-DN=4000", "-g1"));
  const Options small = at_small_size(real);
  EXPECT_THAT(small.project.sources[0].flags, ElementsAre("-O3", "-DN=4000", "-UN", "-DN=40", "-UM", "-DM", "-g1"));
  EXPECT_THAT(small.arguments, ElementsAre("5", "x"));
  EXPECT_THROW(parse("a.c --small-flags 100"), UsageError);
  EXPECT_THROW(parse("a.c --small-args 100 --offload-all"), UsageError);
}

TEST_F(CommandLine, AcceptTakesOneNameEachTimeAndNeedsBlocks) {
  const Options options = parse("--accept lu a.c --accept f_1 b.cpp");
  EXPECT_THAT(options.accepted, ElementsAre("lu", "f_1"));
  EXPECT_EQ(options.project.sources.size(), 2);
  EXPECT_THROW(parse("a.c --accept lu --no-blocks"), UsageError);
  EXPECT_THROW(parse("a.c --accept lu --strict-fp"), UsageError);
}

TEST_F(CommandLine, OptimisesUnlessTold) {
  EXPECT_THAT(parse("a.c").project.sources[0].flags, ElementsAre("-O3", "-g1"));
}

TEST_F(CommandLine, RefusesWhatMakesNoSense) {
  for (const char* line : {"", "-DX", "a.c --budget 0", "a.c --budget nan", "a.c --rtol -1", "a.c --maximize", "a.c -I",
                           "a.c --metric '('", "a.c --explain --offload-all", "a.c --population 0", "a.c --bogus",
                           "a.c -static", "a.c --run x -- y", "a.c --json", "a.c --seed -1"}) {
    EXPECT_THROW(parse(line), UsageError) << line;
  }
}

TEST_F(CommandLine, TakesFlagsAndCompilerFromADatabase) {
  put("build/compile_commands.json", R"([
    {"directory": ".", "file": "../b.cpp", "arguments": ["ccache", "g++", "-std=c++17", "-c", "../b.cpp", "-ob.o"]},
    {"directory": ".", "file": "../a.c", "command": "gcc -I ../inc -DS=\\\"x\\\" -MD -MF a.d -o a.o -c ../a.c"},
    {"directory": ".", "file": "../a.c", "command": "gcc -fPIC -c ../a.c"}])");
  const frontends::Project all = parse("-p build").project;
  ASSERT_EQ(all.sources.size(), 2);
  EXPECT_EQ(all.compiler, "gcc");
  EXPECT_EQ(all.linker, "g++");
  EXPECT_THAT(all.sources[0].flags, ElementsAre("-std=c++17", "-g1"));
  EXPECT_THAT(all.sources[1].flags, ElementsAre("-I", "../inc", "-DS=\"x\"", "-g1"));

  const frontends::Project one = parse("-p build/compile_commands.json b.cpp -Ihere --cc clang++").project;
  ASSERT_EQ(one.sources.size(), 1);
  EXPECT_EQ(one.compiler, "clang++");
  EXPECT_THAT(one.sources[0].flags, ElementsAre("-std=c++17", "-I" + at("here").string(), "-g1"));

  EXPECT_EQ(one.linker, "");
  EXPECT_THAT(parse("-p build b.cpp -stdlib=libc++").project.link_flags, ElementsAre("-stdlib=libc++", "-lm"));

  for (const char* object : {"build/a.o", "build/b.o", "other.o"}) put(object, "");
  const frontends::Project by_objects = parse("-p build other.o build/a.o").project;
  ASSERT_EQ(by_objects.sources.size(), 1);
  EXPECT_THAT(by_objects.sources[0].flags, ElementsAre("-I", "../inc", "-DS=\"x\"", "-g1"));
  EXPECT_THAT(by_objects.link_flags, ElementsAre(at("other.o").string(), "-lm"));
  EXPECT_EQ(parse("-p build build/b.o").project.compiler, "g++");
  EXPECT_EQ(parse("-p build other.o").project.sources.size(), 2);

  put("c.c", "");
  EXPECT_THROW(parse("-p build c.c"), frontends::InputError);
  EXPECT_THROW(parse("-p a.c"), frontends::InputError);
}

TEST_F(CommandLine, NamesTheCxxLibraryForADatabasesCCompiler) {
  put("build/compile_commands.json", R"([
    {"directory": ".", "file": "../b.cpp", "command": "clang -c ../b.cpp"},
    {"directory": ".", "file": "../a.c", "command": "clang -c ../a.c"}])");
  EXPECT_THAT(parse("-p build").project.link_flags, ElementsAre("-lstdc++", "-lm"));
  EXPECT_THAT(parse("-p build b.cpp -stdlib=libc++").project.link_flags, ElementsAre("-stdlib=libc++", "-lc++", "-lm"));
  EXPECT_THAT(parse("-p build a.c").project.link_flags, ElementsAre("-lm"));
}

TEST(Words, QuotingAndSplittingUndoEachOther) {
  for (const std::string word : {"", "plain", "a b", "it's", "\"$x\\"}) {
    EXPECT_THAT(split_words("  " + quote_word(word) + "\tend"), ElementsAre(word, "end"));
  }
}

}  // namespace
}  // namespace clocl::driver
