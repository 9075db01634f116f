#include "offloader/driver/project.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <sstream>

#include "formats/json.h"
#include "offloader/driver/options.h"
#include "offloader/frontends/c/extensions.h"
#include "offloader/frontends/c/host_compiler.h"
#include "offloader/frontends/fortran/extensions.h"
#include "offloader/process/files.h"

namespace clocl::driver {
namespace {

using frontends::InputError;
using frontends::SourceFile;
using frontends::c::is_cxx;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

bool is_linker_input(const std::filesystem::path& file) {
  return is_among(file.extension().string(), {".o", ".a", ".so"}) ||
         file.filename().string().find(".so.") != std::string::npos;
}

struct DatabaseEntry {
  SourceFile source;
  std::string compiler;
  std::filesystem::path object;
};

// The flags leave out the words that name the input, the output and dependency files.
DatabaseEntry read_entry(const nlohmann::json& entry, const std::filesystem::path& base) {
  const std::filesystem::path directory = base / entry.at("directory").get<std::string>();
  const auto resolve = [&](const std::string& file) { return (directory / file).lexically_normal(); };
  DatabaseEntry result{.source = {resolve(entry.at("file")), directory}};
  const std::vector<std::string> words = entry.contains("arguments")
                                             ? entry["arguments"].get<std::vector<std::string>>()
                                             : split_words(entry.at("command").get<std::string>());
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (result.compiler.empty()) {
      const bool launcher = is_among(std::filesystem::path(word).filename().string(), {"ccache", "sccache", "distcc"});
      if (!launcher) result.compiler = word.find('/') == std::string::npos ? word : resolve(word).string();
    } else if (word.starts_with("-o")) {
      result.object = resolve(word == "-o" && index + 1 < words.size() ? words[++index] : word.substr(2));
    } else if (is_among(word, {"-MF", "-MT", "-MQ"})) {
      ++index;
    } else if (takes_value(word) && index + 1 < words.size()) {
      result.source.flags.insert(result.source.flags.end(), {word, words[++index]});
    } else if (word.starts_with('-') && !is_among(word, {"-c", "--"}) && !starts_with_any(word, {"-M", "-Wp,-M"})) {
      result.source.flags.push_back(word);
    }
  }
  return result;
}

std::vector<DatabaseEntry> read_database(std::filesystem::path file) {
  if (std::filesystem::is_directory(file)) file /= "compile_commands.json";
  const std::string text = process::read_file(file);
  try {
    const nlohmann::json document = nlohmann::json::parse(text);
    std::vector<DatabaseEntry> entries;
    for (const nlohmann::json& entry : document.get_ref<const nlohmann::json::array_t&>()) {
      entries.push_back(read_entry(entry, std::filesystem::absolute(file).parent_path()));
    }
    if (entries.empty()) throw InputError(file.string() + " lists no source file");
    return entries;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("{} is not a compilation database: {}", file.string(), formats::problem_of(error)));
  }
}

// Removes the objects that the database builds from `linked`, and returns their entries.
std::vector<DatabaseEntry> take_objects(const std::vector<DatabaseEntry>& database, std::vector<std::string>& linked) {
  std::map<std::filesystem::path, const DatabaseEntry*> by_object;
  for (const DatabaseEntry& entry : database) by_object[std::filesystem::weakly_canonical(entry.object)] = &entry;
  std::vector<DatabaseEntry> entries;
  std::vector<std::string> others;
  for (const std::string& file : linked) {
    const auto found = by_object.find(std::filesystem::weakly_canonical(file));
    if (found != by_object.end() && frontends::c::is_source(found->second->source.path)) {
      entries.push_back(*found->second);
    } else {
      others.push_back(file);
    }
  }
  linked = std::move(others);
  return entries;
}

// A file that is built twice, as for a static and a shared library, is taken once, unless its object says which.
void take_from_database(const ProjectRequest& request, frontends::Project& project) {
  const std::vector<DatabaseEntry> database = read_database(request.database);
  std::vector<DatabaseEntry> entries;
  if (project.sources.empty()) entries = take_objects(database, project.link_flags);
  const bool takes_all = project.sources.empty() && entries.empty();
  std::map<std::filesystem::path, DatabaseEntry> by_file;
  for (const DatabaseEntry& entry : database) {
    const bool is_new = by_file.emplace(std::filesystem::weakly_canonical(entry.source.path), entry).second;
    if (is_new && takes_all) entries.push_back(entry);
  }
  for (const SourceFile& source : project.sources) {
    const auto found = by_file.find(std::filesystem::weakly_canonical(source.path));
    if (found == by_file.end()) {
      throw InputError(fmt::format("{} has no entry for {}", request.database.string(), source.path.string()));
    }
    entries.push_back(found->second);
  }
  project.sources.clear();
  for (const DatabaseEntry& entry : entries) {
    project.sources.push_back(entry.source);
    if (!request.compiler.empty()) continue;
    // A C compiler also compiles C++, while a C++ compiler would take C for C++. Only that one knows its library.
    if (project.compiler.empty() || !is_cxx(entry.source)) project.compiler = entry.compiler;
    if (is_cxx(entry.source)) project.linker = entry.compiler;
  }
  if (project.linker == project.compiler) project.linker.clear();
}

// Paths become absolute, since each source may be compiled in another folder.
void add_flags(const std::vector<std::string>& flags, frontends::Project& project) {
  std::vector<std::string> compile;
  for (size_t index = 0; index < flags.size(); ++index) {
    std::string flag = flags[index];
    std::string value;
    if (takes_value(flag)) {
      if (++index == flags.size()) throw UsageError(flag + " needs a value");
      value = flags[index];
    } else if (starts_with_any(flag, {"-I", "-L"})) {
      value = flag.substr(2);
      flag.resize(2);
    }
    if (is_among(flag, {"-c", "-S", "-E", "-shared", "-static"})) {
      throw UsageError(fmt::format("{} cannot be used: clocl-offload builds a dynamically linked program", flag));
    }
    const bool is_path = is_among(flag, {"-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"});
    if (!value.empty() &&
        (flag == "-L" || (is_path && !std::filesystem::equivalent(project.sources[0].directory, ".")))) {
      value = std::filesystem::absolute(value).string();
    }
    const bool links = starts_with_any(flag, {"-l", "-L", "-Wl,", "-Xlinker", "-rdynamic", "-static-", "-fuse-ld"});
    std::vector<std::string>& list = links ? project.link_flags : compile;
    list.push_back(flag.size() == 2 ? flag + value : flag);
    if (flag.size() > 2 && !value.empty()) list.push_back(value);
  }
  for (SourceFile& source : project.sources) source.flags.insert(source.flags.end(), compile.begin(), compile.end());
}

// Some builds compile their C++ with the C compiler too, and name its library when they link.
bool links_cxx_as_c(const frontends::Project& project) {
  const std::filesystem::path linker = project.linker.empty() ? project.compiler : project.linker;
  const auto is_cxx_file = [](const SourceFile& source) {
    return frontends::c::is_source(source.path) && is_cxx(source);
  };
  return std::ranges::any_of(project.sources, is_cxx_file) &&
         !std::regex_search(linker.filename().string(), std::regex("[+][+]|cxx"));
}

void add_defaults(const ProjectRequest& request, frontends::Project& project) {
  std::set<std::string> shared;
  for (SourceFile& source : project.sources) {
    const bool optimised = std::ranges::any_of(source.flags, [](const auto& flag) { return flag.starts_with("-O"); });
    if (!optimised && request.database.empty()) source.flags.insert(source.flags.begin(), "-O3");
    // Line tables tell which loop a sample of the stack is in. They do not change the code.
    if (std::ranges::none_of(source.flags, [](const auto& flag) { return flag.starts_with("-g"); }))
      source.flags.emplace_back("-g1");
    for (const std::string& flag : source.flags) {
      if (is_among(flag, {"-pthread", "-fopenmp"}) || starts_with_any(flag, {"-fopenmp=", "-stdlib="}))
        shared.insert(flag);
    }
  }
  project.link_flags.insert(project.link_flags.end(), shared.begin(), shared.end());
  if (!request.database.empty() && request.compiler.empty() && links_cxx_as_c(project)) {
    project.link_flags.emplace_back(shared.contains("-stdlib=libc++") ? "-lc++" : "-lstdc++");
  }
  if (std::ranges::count(project.link_flags, "-lm") == 0) project.link_flags.emplace_back("-lm");
}

void take_python(const std::filesystem::path& python, frontends::Project& project) {
  if (python.empty()) return;
  // Not canonical: a virtual environment is known by the link's own folder.
  const std::filesystem::path interpreter = std::filesystem::is_directory(python) ? python / "bin" / "python" : python;
  project.compiler = interpreter.has_parent_path() ? std::filesystem::absolute(interpreter) : interpreter;
}

void take_classpath(const std::string& classpath, frontends::Project& project) {
  std::istringstream entries(classpath);
  for (std::string entry; std::getline(entries, entry, ':');) {
    if (!project.classpath.empty()) project.classpath += ':';
    project.classpath += std::filesystem::absolute(entry.empty() ? "." : entry).lexically_normal();
  }
}

void require_file(const std::filesystem::path& file) {
  if (std::filesystem::is_regular_file(file)) return;
  throw InputError(fmt::format("{}: {}", file.string(), std::filesystem::exists(file) ? "not a file" : "no such file"));
}

}  // namespace

frontends::Project make_project(const ProjectRequest& request) {
  frontends::Project project{.compiler = request.compiler};
  if (project.compiler.find('/') != std::string::npos) project.compiler = std::filesystem::absolute(project.compiler);
  for (const std::string& file : request.files) {
    require_file(file);
    if (is_linker_input(file)) {
      project.link_flags.push_back(std::filesystem::absolute(file));
    } else {
      project.sources.push_back({file, std::filesystem::current_path()});
    }
  }
  if (!request.database.empty()) take_from_database(request, project);
  if (project.sources.empty()) throw UsageError("no source file was given");
  for (const SourceFile& source : project.sources) require_file(source.path);
  const bool is_fortran = frontends::fortran::is_fortran(project.sources[0].path);
  if (is_fortran && !request.takes_fortran)
    throw UsageError("Fortran cannot be offloaded; --recipes tunes it on the host");
  const std::string_view language = is_fortran ? "C" : frontends::language_of(project);  // its flags are those of C
  if (!request.python.empty() && language != "Python") throw UsageError("--python is for a Python program");
  if (!request.classpath.empty() && language != "Java") throw UsageError("--classpath is for a Java program");
  if (!request.encoding.empty() && language != "Java") {
    throw UsageError("--encoding is for a Java program; C has -finput-charset=NAME, and Python its coding line");
  }
  if (language == "C") {
    add_flags(request.flags, project);
    add_defaults(request, project);
    return project;
  }
  if (!request.flags.empty() || !request.compiler.empty() || !project.link_flags.empty()) {
    throw UsageError("compilers, their flags and libraries are for C and C++; the program's arguments go after --");
  }
  take_python(request.python, project);
  take_classpath(request.classpath, project);
  if (!request.encoding.empty()) project.sources[0].flags = {"-encoding", request.encoding};
  return project;
}

bool takes_value(std::string_view flag) {
  return is_among(flag,
                  {"-I", "-D", "-U", "-L", "-l", "-x", "-include", "-imacros", "-isystem", "-iquote", "-idirafter",
                   "-isysroot", "--sysroot", "-Xlinker", "-Xclang", "-Xpreprocessor", "-target", "--param"});
}

std::vector<std::string> split_words(std::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t index = 0; index < command.size(); ++index) {
    const char c = command[index];
    const bool separates = quote == 0 && (c == ' ' || c == '\t' || c == '\n');
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (separates) continue;
    const char next = index + 1 < command.size() ? command[index + 1] : '\0';
    if (c == '\\' && next != '\0' && (quote == 0 || (quote == '"' && is_among({&next, 1}, {"\"", "\\", "$", "`"})))) {
      words.back() += command[++index];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::string quote_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("+,-./:=@_", c) != nullptr; };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace clocl::driver
