#include "offloader/frontends/c/host/launch_text.h"

#include <clang/AST/Decl.h>
#include <fmt/format.h>

#include <algorithm>

namespace clocl::frontends::c::host {
namespace {

using Lines = std::vector<std::string>;

std::string with_value(std::string_view text, const std::string& value) {
  std::string result;
  for (const char c : text) c == '@' ? result.append(value) : result.append(1, c);
  return result;
}

std::string as_macro(const std::string& name, const Lines& lines) {
  std::string text = "#define " + name;
  for (std::string line : lines) {
    std::ranges::replace_if(
        line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    text += " \\\n  " + line;
  }
  return text + "\n";
}

// The member of clocl_value that carries the type.
std::string_view carrier_of(ir::Type type) { return ir::name_of(ir::is_float(type) ? type : ir::Type::I64); }

// The two macros of one lowered loop. Their text has no comma outside parentheses, since the loop may be the argument
// of a macro.
class NestWriter {
 public:
  NestWriter(const Subject& subject, size_t index)
      : subject_(subject),
        loop_(subject.loops.loops[index]),
        site_(subject.loops.sites[index]),
        binding_(site_.binding),
        facts_(collect_statements(subject.graph.symbols(), *site_.function, {site_.loop})),
        values_(fmt::format("clocl_values_{}", index)),
        before_(fmt::format("clocl_before_{}", index)),
        tried_(fmt::format("clocl_tried_{}", index)),
        done_(fmt::format("clocl_done_{}", index)),
        site_name_("clocl_site_" + loop_.id) {
    for (size_t id = 0; id < loop_.nest->variables.size(); ++id) {
      if (loop_.nest->variables[id].input) inputs_.push_back(static_cast<ir::VariableId>(id));
    }
  }

  Lines begin(bool comes_home, const Notices& notices, const std::set<ir::VariableId>& wide) const {
    Lines lines = {"{"};
    const size_t count = std::max<size_t>(inputs_.size(), 1);
    lines.push_back(fmt::format("  union clocl_value {}[{}];", values_, count));
    if (needs_earlier_values()) lines.push_back(fmt::format("  union clocl_value {}[{}];", before_, count));
    lines.push_back(fmt::format("  clocl_i32 {} = 0;", tried_));
    lines.push_back(fmt::format("  clocl_i32 {} = 0;", done_));
    add_launch(lines, comes_home);
    lines.push_back(fmt::format("  if (!{}) {{", done_));
    for (const std::string& call : notices.calls()) lines.push_back("    " + call + ";");
    for (const auto& [name, type] : wide_sums(wide)) {
      lines.push_back(fmt::format("    {{ {0} clocl_wide_{1} = {1}; {{ {0} {1} = clocl_wide_{1};", type, name));
    }
    return lines;
  }

  Lines end(const std::set<ir::VariableId>& wide) const {
    Lines lines;
    const auto sums = wide_sums(wide);
    for (auto sum = sums.rbegin(); sum != sums.rend(); ++sum) {
      lines.push_back(fmt::format("    clocl_wide_{0} = {0}; }} {0} = clocl_wide_{0}; }}", sum->first));
    }
    lines.push_back(fmt::format("    {}if (clocl_watching) {{", instance_test()));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const std::string& result = binding_.values[i].read_after;
      if (!input(i).output || result.empty()) continue;
      lines.push_back(fmt::format("      if ({}) {}", tried_, put(i, with_value(result, get(before_, i)))));
    }
    lines.push_back(fmt::format("      clocl_end(&{}, {});", site_name_, values_));
    lines.emplace_back("    }");
    lines.insert(lines.end(), {"  }", "}"});
    return lines;
  }

 private:
  void add_launch(Lines& lines, bool comes_home) const {
    lines.push_back(fmt::format("  {}if ({}clocl_wanted({})", instance_test(),
                                subject_.openmp_runtime ? "clocl_openmp_level() == 0 && " : "", site_name_));
    for (const Binding::Probe& probe : binding_.probes) {
      if (is_private_scalar(probe.lvalue)) continue;
      lines.back() += " &&";
      lines.push_back(fmt::format("      clocl_{}({})", probe.assigned ? "output" : "input", probe.lvalue));
    }
    lines.back() += ") {";
    lines.push_back(
        fmt::format("    const volatile void* clocl_arrays[{}];", std::max<size_t>(binding_.addresses.size(), 1)));
    for (size_t i = 0; i < binding_.addresses.size(); ++i) {
      lines.push_back(fmt::format("    clocl_arrays[{}] = ({});", i, binding_.addresses[i]));
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      lines.push_back("    " + put(i, binding_.values[i].read));
      if (refers_back(binding_.values[i]))
        lines.push_back(fmt::format("    {0}[{2}] = {1}[{2}];", before_, values_, i));
    }
    lines.push_back(fmt::format("    {} = 1;", tried_));
    lines.push_back(fmt::format("    if (clocl_run(&{}, {}, clocl_arrays)) {{", site_name_, values_));
    lines.push_back(fmt::format("      {} = 1;", done_));
    if (comes_home) lines.emplace_back("      clocl_come_home(0);");
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const std::string& write = binding_.values[i].write;
      if (!input(i).output || write.empty()) continue;
      lines.push_back("      " + with_value(write, get(values_, i)) + (write.ends_with(';') ? "" : ";"));
    }
    // A run that is refused half way may leave copies on a device too.
    if (comes_home) lines.insert(lines.end(), {"    } else {", "      clocl_come_home(0);"});
    lines.insert(lines.end(), {"    }", "  }"});
  }

  const ir::Variable& input(size_t index) const { return loop_.nest->variables[inputs_[index]]; }
  static bool refers_back(const Binding::Value& value) { return value.read_after.find('@') != std::string::npos; }
  bool needs_earlier_values() const { return std::ranges::any_of(binding_.values, refers_back); }

  std::string instance_test() const {
    return binding_.instantiation.empty() ? "" : fmt::format("clocl_if_instance (({})) ", binding_.instantiation);
  }

  std::string put(size_t index, const std::string& value) const {
    return fmt::format("clocl_put_{0}(&{1}[{2}], (clocl_{0})({3}));", carrier_of(input(index).type), values_, index,
                       value);
  }

  std::string get(const std::string& array, size_t index) const {
    const ir::Type type = input(index).type;
    const std::string value = fmt::format("clocl_get_{}(&{}[{}])", carrier_of(type), array, index);
    if (ir::is_float(type) || type == ir::Type::I64) return value;
    return fmt::format("((clocl_{}){})", ir::name_of(type == ir::Type::Bool ? ir::Type::U8 : type), value);
  }

  // The variable that the loop's own text knows by this name.
  const clang::VarDecl* variable_named(llvm::StringRef text) const {
    const clang::VarDecl* found = nullptr;
    for (const clang::VarDecl* variable : facts_.mentioned) {
      const llvm::StringRef name = text.trim("()");
      const bool matches =
          variable->getName() == name || (!variable->isLocalVarDeclOrParm() && global_name(*variable) == name);
      if (!matches || facts_.declared.contains(variable)) continue;
      if (std::exchange(found, variable) != nullptr) return nullptr;
    }
    return found;
  }

  // No array can overlap a scalar whose address the program never takes. A probe would take it, and the host's compiler
  // could then no longer keep the scalar in a register.
  bool is_private_scalar(const std::string& lvalue) const {
    const clang::VarDecl* variable = variable_named(lvalue);
    if (variable == nullptr || !variable->getType()->isScalarType() || subject_.graph.escapes(variable)) return false;
    // In a header, the name of a static variable means another one in each unit.
    return variable->isExternallyVisible() || subject_.twins_of(*subject_.graph.find(site_.function)).size() == 1;
  }

  // By name, the type of a variable that stands in for the sum during the loop.
  std::map<std::string, std::string> wide_sums(const std::set<ir::VariableId>& wanted) const {
    std::map<std::string, std::string> sums;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const clang::VarDecl* variable = wanted.contains(inputs_[i]) ? variable_named(binding_.values[i].read) : nullptr;
      if (variable == nullptr || !variable->getType().getNonReferenceType()->isRealFloatingType() ||
          facts_.escaped.contains(variable)) {
        continue;
      }
      const auto names_it = [&](const Function* callee) { return callee->body.mentioned.contains(variable); };
      if (std::ranges::any_of(subject_.graph.reached_from(facts_), names_it)) continue;
      sums[variable->getNameAsString()] = input(i).type == ir::Type::F32 ? "clocl_f64" : "clocl_wide";
    }
    return sums;
  }

  const Subject& subject_;
  const SourceLoop& loop_;
  const LoopSite& site_;
  const Binding& binding_;
  Facts facts_;
  std::vector<ir::VariableId> inputs_;
  std::string values_, before_, tried_, done_, site_name_;
};

}  // namespace

std::string c_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '?') result += '\\';
    result += static_cast<unsigned char>(c) < ' ' ? fmt::format("\\{:03o}", c) : std::string(1, c);
  }
  return result + '"';
}

Launches write_launches(const Subject& subject, const Roles& roles, const PatchRequest& request,
                        const Instrumentation& instrumentation) {
  Launches result{.header =
                      "/* Written by clocl-offload. CLOCL_BEGIN_x offers nest x to a device; if that declines, the "
                      "original loop,\n * which stands between it and CLOCL_END_x, runs. */\n"
                      "#ifndef CLOCL_NESTS_H\n#define CLOCL_NESTS_H\n\n#include <clocl/patched.h>\n"};
  std::map<size_t, std::string> in_source_order;
  for (const auto& [span, indices] : roles.nests()) {
    Insertion insertion{span, Insertion::Layer::Nest};
    for (const size_t index : indices) {
      const SourceLoop& loop = subject.loops.loops[index];
      const NestWriter writer(subject, index);
      const auto given = instrumentation.before_original_loop.find(span);
      const bool has_notices = index == indices.back() && given != instrumentation.before_original_loop.end();
      const auto wide = request.wide_sums.find(loop.id);
      const auto sums = wide != request.wide_sums.end() ? wide->second : std::set<ir::VariableId>{};
      in_source_order[index] =
          fmt::format("\n/* Line {} */\nextern struct clocl_site clocl_site_{};\n", loop.origin.line, loop.id) +
          as_macro("CLOCL_BEGIN_" + loop.id, writer.begin(instrumentation.coming_home.contains(span),
                                                          has_notices ? given->second : Notices{}, sums)) +
          as_macro("CLOCL_END_" + loop.id, writer.end(sums));
      insertion.opening += fmt::format("CLOCL_BEGIN_{} ", loop.id);
      insertion.closing.insert(0, fmt::format(" CLOCL_END_{} ", loop.id));
    }
    result.insertions.insert(std::move(insertion));
  }
  for (const auto& [index, text] : in_source_order) result.header += text;
  result.header += "\n#endif\n";
  return result;
}

std::string write_start(const Subject& subject, const Roles& roles,
                        const std::map<std::string, std::string>& embedded) {
  std::string text =
      "/* Written by clocl-offload: embeds the kernels and their placement, and starts the support library. */\n"
      "#include <clocl/offload.h>\n\n";
  for (const auto& [span, indices] : roles.nests()) {
    for (const size_t index : indices) {
      text += fmt::format("struct clocl_site clocl_site_{0} = {{\"{0}\", 0, 0}};\n", subject.loops.loops[index].id);
    }
  }
  std::string table;
  size_t number = 0;
  for (const auto& [name, contents] : embedded) {
    const std::string assembly =
        fmt::format(".pushsection .rodata; clocl_file_{0}: .incbin {1}; clocl_file_{0}_end: .popsection", number,
                    c_string(fmt::format("{}/{}", kKernelFolder, name)));
    text += fmt::format(
        "\n__asm__({1});\n"
        "extern const char clocl_file_{0}[] __attribute__((visibility(\"hidden\")));\n"
        "extern const char clocl_file_{0}_end[] __attribute__((visibility(\"hidden\")));\n",
        number, c_string(assembly));
    table += fmt::format("      {{{1}, clocl_file_{0}, clocl_file_{0}_end}},\n", number++, c_string(name));
  }
  std::vector<const char*> flags;
  if (subject.graph.is_concurrent()) flags.push_back("CLOCL_COPY_BACK");
  if (!roles.regions().empty()) flags.push_back("CLOCL_REGION_ONLY");
  if (flags.empty()) flags.push_back("0");
  return text + fmt::format(
                    "\n__attribute__((constructor(101))) static void start(void) {{\n"
                    "  static const struct clocl_file files[] = {{\n{}      {{0, 0, 0}},\n  }};\n"
                    "  clocl_start(files, {}, {});\n}}\n",
                    table, number, fmt::join(flags, " | "));
}

}  // namespace clocl::frontends::c::host
