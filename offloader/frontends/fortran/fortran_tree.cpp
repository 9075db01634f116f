#include "offloader/frontends/fortran/fortran_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <regex>

#include "offloader/frontends/fortran/extensions.h"
#include "offloader/frontends/fortran/lowering.h"
#include "offloader/frontends/fortran/thread_state.h"
#include "offloader/frontends/scratch_copy.h"

namespace clocl::frontends::fortran {
namespace {

namespace fs = std::filesystem;

Dialect dialect_of(const SourceFile& source) {
  const SourceForm form = form_of(source);
  Dialect dialect{form.fixed, form.columns, {(source.directory / source.path).parent_path()}};
  dialect.macros.emplace_back("__GFORTRAN__", "1");
  for (const std::string& flag : source.flags) {
    const std::string value = flag.size() > 2 ? flag.substr(2) : "";
    const size_t equals = value.find('=');
    if (flag.starts_with("-I")) dialect.include_folders.push_back(source.directory / value);
    if (flag.starts_with("-U")) dialect.macros.emplace_back(value, std::nullopt);
    if (flag == "-fopenmp") dialect.macros.emplace_back("_OPENMP", "201511");
    if (flag.starts_with("-D")) {
      dialect.macros.emplace_back(value.substr(0, equals), equals == value.npos ? "1" : value.substr(equals + 1));
    }
  }
  return dialect;
}

// Leaves Flang a text of the same length in which no byte moves, directives are comments, and every included file
// exists. Adds to `missing` those that do not, also where an included file names them.
void prepare(std::string& text, const Dialect& dialect, std::set<std::string>& missing, std::set<fs::path>& seen) {
  static const std::regex kSpecial(R"(\s*(?:#?\s*include\s*['"<]([^'">]*)|[!c*]dir(\$)))", std::regex::icase);
  for (char& letter : text) {
    if (letter == '\r' || letter == '\f') letter = ' ';
    if (static_cast<unsigned char>(letter) >= 0x80) letter = '?';
  }
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    constexpr size_t kLongestSearched = 1000;  // std::regex recurses for each character
    end = std::min(text.find('\n', begin), text.size());
    std::cmatch match;
    const char* line = text.data() + begin;
    if (!std::regex_search(line, line + std::min(end - begin, kLongestSearched), match, kSpecial,
                           std::regex_constants::match_continuous)) {
      continue;
    }
    const std::string name = match[1];
    const auto folder = std::ranges::find_if(dialect.include_folders,
                                             [&](const fs::path& each) { return fs::is_regular_file(each / name); });
    if (match[2].matched) {
      text[begin + match.position(2)] = ' ';
    } else if (folder == dialect.include_folders.end()) {
      missing.insert(name);
      text.replace(begin, end - begin, end - begin, ' ');
    } else if (const fs::path file = fs::canonical(fs::path(*folder) / name); seen.insert(file).second) {
      std::string included = process::read_text(file);
      prepare(included, dialect, missing, seen);
    }
  }
}

class FortranTree final : public SyntaxTree {
 public:
  FortranTree(const SourceFile& source, std::string text, const std::vector<fs::path>& modules)
      : text_(std::move(text)) {
    for (const fs::path& module : modules) {
      parse({module, source.directory, source.flags}, process::read_text(source.directory / module));
    }
    const ParseTree& tree = parse(source, text_);
    places_.emplace(tree, text_);
    nodes_ = nodes_of(tree, *places_, scopes_, form_of(source).fixed);
  }

  Node root() const override { return nodes_.root; }

  LoweredLoop lower(const Node& loop) override {
    if (missing_.empty()) return lower_loop(nodes_.loops.at(loop.loop), *places_, scopes_);
    return {.obstacle = why_incomplete()};
  }

  ThreadUse thread_state_in(const Node& loop) const override {
    return missing_.empty() ? threads_.reached_by(nodes_.loops.at(loop.loop), scopes_) : ThreadUse{why_incomplete()};
  }

  bool knows_name(const std::string& name) const override {
    return std::ranges::any_of(trees_, [&](const ParseTree& tree) {
      bool found = false;
      walk(tree.program,
           [&](const Syntax& part) { return !(found |= part.kind == "Name" && text_of(part, tree) == name); });
      return found;
    });
  }

 private:
  std::string why_incomplete() const {
    return fmt::format("the included file `{}` was not found; name its folder with -I", missing_);
  }

  const ParseTree& parse(const SourceFile& source, std::string text) {
    Dialect dialect = dialect_of(source);
    std::set<std::string> missing;
    std::set<fs::path> seen;
    prepare(text, dialect, missing, seen);
    const ScratchCopy file(source.path, text);
    // An included file is read as it is, so what it lacks must be there, and empty.
    const fs::path stand_ins = file.path().string() + ".missing";
    fs::create_directory(stand_ins);
    dialect.include_folders.push_back(stand_ins);
    for (const std::string& name : missing) {
      if (!name.empty() && name.find('/') == name.npos && name[0] != '.') process::write_file(stand_ins / name, "");
      if (name != "omp_lib.h" && name != "mpif.h") missing_ = name;  // those declare none of the user's variables
    }
    ParseTree& tree = trees_.emplace_back(parse_with_flang(file.path(), dialect));
    if (auto& error = tree.error) {
      if (error->line == 0) error->line = static_cast<int>(std::ranges::count(text, '\n'));  // its end has no place
      throw InputError(
          fmt::format("{}:{}: {}\nIt was read in {} form. Flags such as -I, -D, -ffree-form and "
                      "-ffixed-line-length-132 mean what they do to gfortran.",
                      error->file.empty() ? source.path.string() : error->file, error->line, error->message,
                      dialect.fixed_form ? "fixed" : "free"));
    }
    simplify(tree.program);
    scopes_.add(tree);
    threads_.add_procedures(tree, text, scopes_);
    threads_.add_directives(text);
    for (const fs::path& included : seen) threads_.add_directives(process::read_text(included));
    return tree;
  }

  std::string text_;
  std::deque<ParseTree> trees_;
  Scopes scopes_;
  ThreadState threads_;
  std::optional<Places> places_;
  Nodes nodes_;
  std::string missing_;
};

}  // namespace

SourceForm form_of(const SourceFile& source) {
  constexpr std::string_view kLength = "-ffixed-line-length-", kFreeLength = "-ffree-line-length-";
  constexpr int kNoLimit = 10000;
  bool fixed = is_fixed_by_name(source.path);
  int fixed_columns = 72, free_columns = 0;
  for (const std::string& flag : source.flags) {
    if (flag == "-ffixed-form" || flag == "-ffree-form") fixed = flag == "-ffixed-form";
    if (flag.starts_with(kLength)) fixed_columns = std::atoi(flag.c_str() + kLength.size());
    if (flag.starts_with(kFreeLength)) free_columns = std::atoi(flag.c_str() + kFreeLength.size());
  }
  if (!fixed && free_columns >= 72) return {false, free_columns};
  return fixed ? SourceForm{true, fixed_columns >= 72 ? fixed_columns : kNoLimit} : SourceForm{};
}

std::unique_ptr<SyntaxTree> parse_fortran_tree(const SourceFile& source, std::string text,
                                               const std::vector<fs::path>& modules) {
  return std::make_unique<FortranTree>(source, std::move(text), modules);
}

}  // namespace clocl::frontends::fortran
