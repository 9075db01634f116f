// A parsed source file, and the XML that recipes see of it.
#pragma once

#include <unordered_map>

#include "offloader/rewrite/lines.h"
#include "offloader/rewrite/xml.h"

namespace clocl::rewrite {

class Document {
 public:
  // Throws InputError.
  explicit Document(Source source);
  Document(const Document&) = delete;

  const Source& source() const { return source_; }
  const Form& form() const { return form_; }
  const Node& root() const { return root_; }
  xmlDoc& xml() const { return *xml_; }

  // Null for what is not an element of xml().
  const Node* node_of(const xmlNode* element) const;
  xmlNode* element_of(const Node& node) const { return elements_.at(&node); }
  std::string_view text_of(const Node& node) const {
    return std::string_view(text_).substr(node.begin, node.end - node.begin);
  }

  const frontends::LoweredLoop& lowered(const Node& loop);
  frontends::ThreadUse thread_state_in(const Node& loop) const { return tree_->thread_state_in(loop); }
  // `stem`, with a number if that is needed to make it a name that means nothing here.
  std::string fresh_name(const std::string& stem) const;
  // The front ends count lines in the present text. This gives a sentence of theirs the user's numbers.
  std::string with_original_lines(const std::string& sentence) const;

 private:
  void add_element(Node& node, xmlNode& parent, int depth);
  std::string layout_of(const Node& node) const;
  std::string literal(size_t begin, size_t end) const;
  void find_lines();

  Source source_;
  Form form_;
  std::string text_;  // without a byte order mark, and with Unix's line ends
  std::vector<size_t> line_starts_;
  std::set<size_t> margins_;  // the first byte of each line that is past the last column
  std::unique_ptr<frontends::SyntaxTree> tree_;
  Node root_;
  Xml xml_;
  std::unordered_map<const xmlNode*, const Node*> nodes_;
  std::unordered_map<const Node*, xmlNode*> elements_;
  std::map<const Node*, frontends::LoweredLoop> lowered_;
};

// Of the file that a tree of XML stands for. Throws InputError if it stands for none.
const xmlNode& root_of(const xmlDoc& document);
Form form_of(const xmlNode& root);

}  // namespace clocl::rewrite
