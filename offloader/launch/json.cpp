// Placements and statistics as JSON. Each struct lists its fields once, for both directions. A field that has its
// default value is left out. A formula is a number, a slot ("$3") or a prefix list (["+", "$3", 1]).
#include "formats/json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "offloader/launch/placement.h"
#include "offloader/launch/statistics.h"

namespace clocl::launch {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;
constexpr formats::JsonLimits kDocumentLimits{.megabytes = 64, .depth = 1000};
constexpr size_t kJsonLineWidth = 120;

constexpr std::array kOpNames{"constant",
                              "slot",
                              "+",
                              "-",
                              "*",
                              "/",
                              "%",
                              "floordiv",
                              "floormod",
                              "min",
                              "max",
                              "<",
                              "<=",
                              "==",
                              "<<",
                              ">>",
                              "&",
                              "|",
                              "^",
                              "?",
                              "+.",
                              "-.",
                              "*.",
                              "/.",
                              "<.",
                              "==.",
                              "sqrt",
                              "real of integer",
                              "real of float",
                              "float of real"};
static_assert(kOpNames.size() == static_cast<size_t>(Formula::Op::FloatOfReal) + 1);
constexpr std::array kArgumentKindNames{"array", "input", "integer", "state", "scratch", "real", "null"};
constexpr std::array kFactorKindNames{"constant", "input", "integer"};
constexpr std::array kStepKindNames{"launch", "loop", "branch", "clear", "built-in"};
constexpr std::array kValueOpNames{"constant", "element", "argument", "+", "-",  "*",  "&",  "|",  "^", "<<", ">>",
                                   ">>>",      "min",     "max",      "<", "<u", "==", "&&", "||", "!", "?",  "extend"};
static_assert(kValueOpNames.size() == static_cast<size_t>(Value::Op::Extend) + 1);
constexpr auto kTypeNames = [] {
  std::array<const char*, static_cast<size_t>(ir::Type::F64) + 1> names{};
  for (size_t i = 0; i < names.size(); ++i) names[i] = ir::name_of(static_cast<ir::Type>(i)).data();
  return names;
}();

std::span<const char* const> enum_names(Formula::Op /*tag*/) { return kOpNames; }
std::span<const char* const> enum_names(Argument::Kind /*tag*/) { return kArgumentKindNames; }
std::span<const char* const> enum_names(Factor::Kind /*tag*/) { return kFactorKindNames; }
std::span<const char* const> enum_names(Step::Kind /*tag*/) { return kStepKindNames; }
std::span<const char* const> enum_names(Value::Op /*tag*/) { return kValueOpNames; }
std::span<const char* const> enum_names(ir::Type /*tag*/) { return kTypeNames; }

template <class T, class Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

void each_field(Is<Scalar> auto& s, auto field) {
  field("name", s.name);
  field("type", s.type);
  field("output", s.output);
  field("usual", s.usual);
  field("result", s.result);
}

void each_field(Is<Guard> auto& s, auto field) {
  field("condition", s.condition);
  field("reason", s.reason);
}

void each_field(Is<Span> auto& s, auto field) {
  field("first", s.first);
  field("last", s.last);
}

void each_field(Is<ArrayUse> auto& s, auto field) {
  field("name", s.name);
  field("element", s.element);
  field("record", s.record);
  field("record_size", s.record_size);
  field("touched", s.touched);
  field("exact", s.exact);
  field("writes", s.writes);
  field("written", s.written);
  field("overwritten", s.overwritten);
  field("may_be", s.may_be);
  field("rows", s.rows);
  field("row_stride_slots", s.row_stride_slots);
  field("row_steps", s.row_steps);
  field("first_slot", s.first_slot);
  field("last_slot", s.last_slot);
  field("read_ahead", s.read_ahead);
}

void each_field(Is<Factor> auto& s, auto field) {
  field("kind", s.kind);
  field("constant", s.constant);
  field("input", s.input);
  field("integer", s.integer);
  field("power", s.power);
}

void each_field(Is<Argument> auto& s, auto field) {
  field("kind", s.kind);
  field("index", s.index);
  field("formula", s.formula);
  field("type", s.type);
  field("factors", s.factors);
}

void each_field(Is<Step> auto& s, auto field) {
  field("kind", s.kind);
  field("kernel", s.kernel);
  field("arguments", s.arguments);
  field("groups", s.groups);
  field("group_size", s.group_size);
  field("slot", s.slot);
  field("first", s.first);
  field("limit", s.limit);
  field("body", s.body);
}

void each_field(Is<Interval> auto& s, auto field) {
  field("least", s.least);
  field("most", s.most);
}

void each_field(Is<Value> auto& s, auto field) {
  field("op", s.op);
  field("operands", s.operands);
  field("number", s.number);
  field("exact", s.exact);
}

void each_field(Is<Limit> auto& s, auto field) {
  field("value", s.value);
  field("allowed", s.allowed);
  field("reason", s.reason);
}

void each_field(Is<Lane> auto& s, auto field) {
  field("array", s.array);
  field("rows", s.rows);
  field("first", s.first);
  field("step", s.step);
}

void each_field(Is<Stream::Rows> auto& s, auto field) {
  field("slot", s.slot);
  field("first", s.first);
  field("limit", s.limit);
}

void each_field(Is<Stream::Input> auto& s, auto field) {
  field("lane", s.lane);
  field("halo", s.halo);
  field("plane", s.plane);
}

void each_field(Is<Stream::Output> auto& s, auto field) {
  field("lane", s.lane);
  field("plane", s.plane);
  field("condition_plane", s.condition_plane);
}

void each_field(Is<Stream::Read> auto& s, auto field) {
  field("plane", s.plane);
  field("value", s.value);
}

void each_field(Is<Stream::Stage> auto& s, auto field) {
  field("kernel", s.kernel);
  field("arguments", s.arguments);
  field("reads", s.reads);
  field("carried", s.carried);
}

void each_field(Is<Stream> auto& s, auto field) {
  field("rows", s.rows);
  field("count", s.count);
  field("inputs", s.inputs);
  field("arguments", s.arguments);
  field("outputs", s.outputs);
  field("values", s.values);
  field("limits", s.limits);
  field("stages", s.stages);
  field("planes", s.planes);
  field("cmas", s.cmas);
  field("alternating", s.alternating);
}

void each_field(Is<Routine> auto& s, auto field) {
  field("build_options", s.build_options);
  field("hand_written", s.hand_written);
  field("is_binary", s.is_binary);
  field("inputs", s.inputs);
  field("arrays", s.arrays);
  field("slot_count", s.slot_count);
  field("guards", s.guards);
  field("work", s.work);
  field("scratch", s.scratch);
  field("state_cells", s.state_cells);
  field("fault_cell", s.fault_cell);
  field("fault_reason", s.fault_reason);
  field("steps", s.steps);
  field("stream", s.stream);
}

void each_field(Is<PlacedNest> auto& s, auto field) {
  field("device", s.device);
  field("follows_data", s.follows_data);
  field("least_work", s.least_work);
  field("built_on_demand", s.built_on_demand);
  field("part_of", s.part_of);
  field("source_file", s.source_file);
  field("routine", s.routine);
}

void each_field(Is<Placement> auto& s, auto field) {
  field("start_before_main", s.start_before_main);
  field("startup_seconds", s.startup_seconds);
  field("nests", s.nests);
}

void each_field(Is<Modelled> auto& s, auto field) {
  field("cycles", s.cycles);
  field("seconds", s.seconds);
  field("task_cycles", s.task_cycles);
  field("busy_cycles", s.busy_cycles);
  field("joules", s.joules);
}

void each_field(Is<NestStatistics> auto& s, auto field) {
  field("host_runs", s.host_runs);
  field("host_seconds", s.host_seconds);
  field("device_runs", s.device_runs);
  field("divided_runs", s.divided_runs);
  field("launches", s.launches);
  field("steady_inputs", s.steady_inputs);
  field("fallbacks", s.fallbacks);
  field("modelled", s.modelled);
  field("checked_runs", s.checked_runs);
  field("checked_values", s.checked_values);
  field("largest_error", s.largest_error);
  field("mismatches", s.mismatches);
}

void each_field(Is<Statistics> auto& s, auto field) {
  field("device_error", s.device_error);
  field("startup_seconds", s.startup_seconds);
  field("bytes_to_device", s.bytes_to_device);
  field("bytes_to_host", s.bytes_to_host);
  field("nests", s.nests);
}

void require_format(bool condition, std::string_view problem) {
  if (!condition) throw FormatError(std::string(problem));
}

template <class T>
Json encode(const T& value) {
  if constexpr (std::is_same_v<T, Formula>) {
    if (value.op == Formula::Op::Constant) return value.value;
    if (value.op == Formula::Op::Slot) return "$" + std::to_string(value.value);
    Json list = Json::array({encode(value.op)});
    for (const Formula& operand : value.operands) list.push_back(encode(operand));
    return list;
  } else if constexpr (std::is_enum_v<T>) {
    return enum_names(value)[static_cast<size_t>(value)];
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isfinite(value) ? value : std::numeric_limits<T>::max();  // JSON has no infinity
  } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (requires { value.has_value(); }) {
    return value ? encode(*value) : Json();
  } else if constexpr (requires { typename T::mapped_type; }) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = encode(item);
    return object;
  } else if constexpr (requires { value.begin(); }) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else {
    Json object = Json::object();
    each_field(value, [&](const char* name, const auto& field) { object[name] = encode(field); });
    const T blank{};
    each_field(blank, [&](const char* name, const auto& field) {
      if (object[name] == encode(field)) object.erase(name);
    });
    return object;
  }
}

template <class T>
void decode(const Json& json, T& value);

void decode_formula(const Json& json, Formula& formula) {
  using enum Formula::Op;
  if (json.is_string()) {
    const auto& text = json.get_ref<const std::string&>();
    const char* end = text.data() + text.size();
    formula.op = Slot;
    const auto parsed = std::from_chars(text.data() + (text.empty() ? 0 : 1), end, formula.value);
    require_format(text.starts_with('$') && parsed.ec == std::errc() && parsed.ptr == end, "a slot is written as $3");
  } else if (json.is_array()) {
    decode(json.at(0), formula.op);
    require_format(formula.op > Slot && json.size() == operand_count(formula.op) + 1, "wrong number of operands");
    for (size_t i = 1; i < json.size(); ++i) decode_formula(json[i], formula.operands.emplace_back());
  } else {
    decode(json, formula.value);
  }
}

template <class T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, Formula>) {
    decode_formula(json, value);
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = enum_names(value);
    const auto& name = json.get_ref<const std::string&>();
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) throw FormatError("unknown name `" + name + "`");
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    value = formats::integer_in<T>(json);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    json.get_to(value);
  } else if constexpr (requires { value.has_value(); }) {
    decode(json, value.emplace());
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) decode(item, value[key]);
  } else if constexpr (requires { value.begin(); }) {
    for (const Json& item : formats::list_in(json)) decode(item, value.emplace_back());
  } else {
    require_format(json.is_object(), "expected an object");
    each_field(value, [&](const char* name, auto& field) {
      if (const auto found = json.find(name); found != json.end()) decode(*found, field);
    });
  }
}

std::string on_one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

// A formula, and anything else that fits, takes one line.
void lay_out(const Json& json, size_t indent, std::string& out) {
  const std::string line = on_one_line(json);
  if (line.find('{') == std::string::npos || !json.is_structured() || indent + line.size() <= kJsonLineWidth) {
    out += line;
    return;
  }
  const char* separator = json.is_object() ? "{\n" : "[\n";
  for (auto item = json.begin(); item != json.end(); ++item) {
    out.append(std::exchange(separator, ",\n")).append(indent + 1, ' ');
    if (json.is_object()) out += on_one_line(item.key()) + ": ";
    lay_out(*item, indent + 1, out);
  }
  out.append("\n").append(indent, ' ').append(json.is_object() ? "}" : "]");
}

template <class T>
std::string write_document(const T& value) {
  Json document = {{"version", kFormatVersion}};
  document.update(encode(value));
  std::string text;
  lay_out(document, 0, text);
  return text + '\n';
}

template <class T>
T read_document(std::string_view text) try {
  kDocumentLimits.check(text);
  const Json document = Json::parse(text);
  require_format(document.is_object() && document.contains("version"), "no format version");
  require_format(document["version"] == kFormatVersion, "written by another version of clocl; run clocl-offload again");
  T value;
  decode(document, value);
  return value;
} catch (const Json::exception& error) {
  throw FormatError(formats::problem_of(error));
} catch (const formats::JsonError& error) {
  throw FormatError(error.what());
}

void validate_part(const PlacedNest& part, const Placement& placement) {
  const auto whole = placement.nests.find(part.part_of);
  require_format(whole != placement.nests.end() && whole->second.part_of.empty(), "it is a part of no whole nest");
  const Routine& routine = part.routine;
  require_format(routine.inputs.size() == whole->second.routine.inputs.size() &&
                     routine.arrays.size() == whole->second.routine.arrays.size(),
                 "a part must have the inputs and arrays of its nest");
  require_format(routine.fault_cell < 0 && std::ranges::none_of(routine.inputs, &Scalar::output),
                 "a part can neither speculate nor have outputs");
}

}  // namespace

std::string to_json(const Placement& placement) { return write_document(placement); }
std::string to_json(const Statistics& statistics) { return write_document(statistics); }
Statistics statistics_from_json(std::string_view text) { return read_document<Statistics>(text); }

Placement placement_from_json(std::string_view text) {
  auto placement = read_document<Placement>(text);
  for (const auto& [id, nest] : placement.nests) {
    try {
      validate(nest.routine);
      if (!nest.part_of.empty()) validate_part(nest, placement);
    } catch (const FormatError& error) {
      throw FormatError("nest " + id + ": " + error.what());
    }
  }
  return placement;
}

}  // namespace clocl::launch
