#include "offloader/rewrite/functions.h"

#include <fmt/format.h>
#include <libxml/xpathInternals.h>
#include <libxslt/extensions.h>
#include <libxslt/xsltutils.h>

#include <algorithm>
#include <sstream>
#include <utility>
#include <variant>

namespace clocl::rewrite {
namespace {

using Nodes = std::vector<const Node*>;
using Answer = std::variant<bool, std::string, Nodes>;

// The first argument is always a node of the source, and the others are strings.
struct Call {
  Inquiry& inquiry;
  const Node& node;
  std::vector<std::string> words;

  Document& document() const { return inquiry.document; }

  const Node& loop() const {
    if (!is_loop(node)) throw InputError(fmt::format("it takes a loop, not the element {}", node.name));
    return node;
  }

  Directive directive() const {
    if (!Directive::is_one(node)) throw InputError(fmt::format("it takes a directive, not the element {}", node.name));
    return {node, document()};
  }

  // Empty unless the first word is a list of whole numbers from 1 on.
  std::vector<size_t> numbers() const {
    constexpr long kLargest = 1'000'000;
    std::istringstream list(words[0]);
    std::vector<size_t> found;
    for (long number = 0; list >> number && number >= 1 && number <= kLargest;) {
      found.push_back(static_cast<size_t>(number));
      if ((list >> std::ws).eof()) return found;
    }
    return {};
  }

  // A change that is allowed is taken to be made, so what it does to rounding is noted here.
  Answer obstacle_of(const Judgement& judgement) const {
    for (const std::string& name : judgement.obstacle.empty() ? judgement.reordered : std::vector<std::string>{}) {
      note(fmt::format("`{}` is now accumulated in another order, and may round otherwise; --strict-fp forbids that",
                       name));
    }
    if (!judgement.unseen_routine.empty()) {
      note(fmt::format("the source of `{}` was not seen; the result may change if it keeps data for each thread",
                       judgement.unseen_routine));
    }
    inquiry.latest = judgement;
    return judgement.obstacle;
  }

  void note(std::string text) const {
    const Node* placed =
        node.has("line") ? &node : enclosing(node, [](const Node& outer) { return outer.has("line"); });
    const Note made{placed != nullptr ? std::stoi(placed->attribute("line")) : 1, std::move(text)};
    if (std::ranges::count(inquiry.notes, made) == 0) inquiry.notes.push_back(made);
  }
};

// For a loop, the pragma that asks for the recipe.
const Node* request_on(const Call& call) {
  const Nodes lines = lines_before(call.loop());
  const auto found =
      std::ranges::find_if(lines, [&](const Node* line) { return arguments_in(*line, call.words[0]).has_value(); });
  return found == lines.end() || call.inquiry.selection.at_line > 0 ? nullptr : *found;
}

Answer is_asked(const Call& call) {
  const Selection& selection = call.inquiry.selection;
  return (selection.at_line > 0 || request_on(call) != nullptr) && selection.holds(call.node, call.document());
}

Answer arguments(const Call& call) {
  const Node* request = request_on(call);
  return request != nullptr ? *arguments_in(*request, call.words[0]) : call.inquiry.selection.arguments;
}

Answer loop_after(const Call& call) {
  const Node* statement = statement_after(call.node);
  return statement != nullptr && is_loop(*statement) ? Nodes{statement} : Nodes{};
}

Answer directive_of(const Call& call) {
  Nodes found;
  for (const Directive& directive : directives_on(call.loop(), call.document())) found.push_back(&directive.node());
  return found;
}

// The counters that a loop's directive makes private without saying so.
Answer implied_privates(const Call& call) {
  std::vector<std::string> names;
  for (const Directive& directive : directives_on(call.loop(), call.document())) {
    Loops loops = nest_of(call.node).loops;
    loops.resize(std::min(loops.size(), directive.depth()));
    for (const Node* loop : loops) {
      const Nodes mentions = find_all(loop->children[0], [](const Node& node) { return node.has("name"); });
      if (mentions.empty() || mentions[0]->name == "SgInitializedName") continue;
      if (!directive.listed_anywhere().contains(loop->attribute("counter")))
        names.emplace_back(call.document().text_of(*mentions[0]));
    }
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

template <Judgement (Legality::*kQuestion)(const Node&, size_t)>
Answer ask_with_depth(const Call& call) {
  const std::vector<size_t> depth = call.numbers();
  if (depth.size() != 1) return fmt::format("`{}` is no depth", call.words[0]);
  return call.obstacle_of((call.inquiry.legality.*kQuestion)(call.loop(), depth[0]));
}

template <Judgement (Legality::*kQuestion)(const Node&)>
Answer ask(const Call& call) {
  return call.obstacle_of((call.inquiry.legality.*kQuestion)(call.loop()));
}

Answer why_not_order(const Call& call) {
  std::vector<size_t> order = call.numbers();
  std::set<size_t> levels;
  for (size_t& level : order) levels.insert(--level);
  if (order.empty() || levels.size() != order.size() || *levels.rbegin() >= order.size()) {
    return fmt::format("`{}` is no order of loops, such as `2 1` or `3 1 2`", call.words[0]);
  }
  return call.obstacle_of(call.inquiry.legality.of_order(call.loop(), order));
}

Answer offer(const Call& call) {
  const std::vector<size_t> numbers = call.numbers();
  if (numbers.empty() && !call.words[0].empty())
    throw InputError(fmt::format("`{}` is no list of whole numbers", call.words[0]));
  Judgement judgement = std::exchange(call.inquiry.latest, {});
  judgement.obstacle = call.words[1];
  call.inquiry.offers.push_back({&call.loop(), numbers, std::move(judgement)});
  return std::string();
}

struct Function {
  int words;
  Answer (*answer)(const Call&);
};

const std::map<std::string, Function, std::less<>>& functions() {
  static const std::map<std::string, Function, std::less<>> kFunctions = {
      {"is-selected",
       {0, [](const Call& call) -> Answer { return call.inquiry.selection.holds(call.node, call.document()); }}},
      {"is-asked", {1, is_asked}},
      {"arguments", {1, arguments}},
      {"is-request",
       {1, [](const Call& call) -> Answer { return arguments_in(call.node, call.words[0]).has_value(); }}},
      {"request", {1, [](const Call& call) -> Answer { return request_on(call) ? Nodes{request_on(call)} : Nodes{}; }}},
      {"loop-after", {0, loop_after}},
      {"nest", {0, [](const Call& call) -> Answer { return nest_of(call.loop()).loops; }}},
      {"why-nest-ends", {0, [](const Call& call) -> Answer { return nest_of(call.loop()).limit; }}},
      {"directive", {0, directive_of}},
      {"is-loop-directive",
       {0, [](const Call& call) -> Answer { return Directive::is_one(call.node) && call.directive().is_on_loop(); }}},
      {"has-clause", {1, [](const Call& call) -> Answer { return call.directive().has(lower_case(call.words[0])); }}},
      {"with-clause",
       {2, [](const Call& call) -> Answer { return call.directive().with_clause(call.words[0], call.words[1]); }}},
      {"implied-privates", {0, implied_privates}},
      {"text",
       {0, [](const Call& call) -> Answer { return std::string(trimmed(call.document().text_of(call.node))); }}},
      {"fresh-name", {1, [](const Call& call) -> Answer { return call.document().fresh_name(call.words[0]); }}},
      {"note", {1, [](const Call& call) -> Answer { return call.note(call.words[0]), std::string(); }}},
      {"is-listing", {0, [](const Call& call) -> Answer { return call.inquiry.is_listing; }}},
      {"offer", {2, offer}},
      {"why-not-collapse", {1, ask_with_depth<&Legality::of_collapse>}},
      {"why-not-block", {1, ask_with_depth<&Legality::of_blocking>}},
      {"why-not-order", {1, why_not_order}},
      {"why-not-unroll", {0, ask<&Legality::of_unrolling>}},
      {"why-not-schedule", {0, ask<&Legality::of_schedule>}},
      {"why-not-parallel", {0, ask<&Legality::of_threads>}}};
  return kFunctions;
}

xmlXPathObject* to_xpath(const Answer& answer, const Document& document) {
  if (const auto* truth = std::get_if<bool>(&answer)) return xmlXPathNewBoolean(*truth);
  if (const auto* text = std::get_if<std::string>(&answer))
    return xmlXPathNewString(xml_chars(to_xml_text(*text).c_str()));
  xmlXPathObject* set = xmlXPathNewNodeSet(nullptr);
  for (const Node* node : std::get<Nodes>(answer)) xmlXPathNodeSetAdd(set->nodesetval, document.element_of(*node));
  return set;
}

xmlXPathObject* evaluate(const Function& function, xmlXPathParserContext& parser, int count, Inquiry& inquiry) {
  using Value = std::unique_ptr<xmlXPathObject, void (*)(xmlXPathObject*)>;
  if (count != function.words + 1)
    throw InputError(fmt::format("it takes {} arguments, not {}", function.words + 1, count));
  std::vector<std::string> words(function.words);
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    const Value text(xmlXPathConvertString(valuePop(&parser)), xmlXPathFreeObject);
    *word = from_xml_text(view_of(text->stringval));
  }
  const Value first(valuePop(&parser), xmlXPathFreeObject);
  const bool has_node = first && first->type == XPATH_NODESET && !xmlXPathNodeSetIsEmpty(first->nodesetval);
  const Node* node = has_node ? inquiry.document.node_of(first->nodesetval->nodeTab[0]) : nullptr;
  if (node == nullptr) throw InputError("its first argument must be an element of the source, and not a copy of one");
  return to_xpath(function.answer({inquiry, *node, std::move(words)}), inquiry.document);
}

// No exception may pass through libxslt.
void dispatch(xmlXPathParserContext* parser, int count) {
  xsltTransformContext* context = xsltXPathGetTransformContext(parser);
  const std::string name(view_of(parser->context->function));
  try {
    valuePush(parser, evaluate(functions().at(name), *parser, count, *static_cast<Inquiry*>(context->_private)));
  } catch (const std::exception& error) {
    xsltTransformError(context, nullptr, context->inst, "clocl:%s: %s\n", name.c_str(), error.what());
    context->state = XSLT_STATE_STOPPED;
    parser->error = XPATH_EXPR_ERROR;
  }
}

}  // namespace

void register_functions(xsltTransformContext& context, Inquiry& inquiry) {
  context._private = &inquiry;
  for (const auto& [name, function] : functions()) {
    xsltRegisterExtFunction(&context, xml_chars(name.c_str()), xml_chars(kNamespace), dispatch);
  }
}

}  // namespace clocl::rewrite
