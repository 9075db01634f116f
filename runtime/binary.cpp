#include "runtime/binary.h"

#include <type_traits>

namespace clocl::runtime {
namespace {

constexpr std::string_view kBinaryMagic = "CLOCLBIN";
constexpr uint64_t kBinaryVersion = 2;  // Also raise it when signatures are described differently.

// The format: these fields in order, numbers as 64 bits, and text and lists after their length.
template <class Archive, class T>
void archive_fields(Archive& archive, T& value) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Binary>) {
    archive(value.origin, value.type, value.log, value.signatures, value.code);
  } else if constexpr (std::is_same_v<Plain, devices::Signature>) {
    archive(value.name, value.attributes, value.parameters);
  } else {
    archive(value.described, value.address, value.access, value.qualifiers, value.type, value.name);
  }
}

struct BinaryWriter {
  template <class... Fields>
  void operator()(const Fields&... fields) {
    (write(fields), ...);
  }
  void write(uint64_t number) { bytes += devices::to_blob(number); }
  void write(const std::string& text) {
    write(text.size());
    bytes += text;
  }
  template <class T>
  void write(const std::vector<T>& list) {
    write(list.size());
    for (const T& element : list) archive_fields(*this, element);
  }

  std::string bytes;
};

struct BinaryReader {
  template <class... Fields>
  void operator()(Fields&... fields) {
    (read(fields), ...);
  }
  std::string_view take(size_t size) {
    intact = intact && size <= rest.size();
    const std::string_view part = rest.substr(0, size);
    rest.remove_prefix(part.size());
    return part;
  }
  uint64_t number() { return devices::from_blob<uint64_t>(take(sizeof(uint64_t))); }
  void read(std::integral auto& value) { value = static_cast<std::decay_t<decltype(value)>>(number()); }
  void read(std::string& text) { text = take(number()); }
  template <class T>
  void read(std::vector<T>& list) {
    for (uint64_t left = number(); left > 0 && intact; --left) archive_fields(*this, list.emplace_back());
  }

  std::string_view rest;
  bool intact = true;
};

}  // namespace

uint64_t fingerprint(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

devices::Blob Binary::pack() const {
  BinaryWriter body, header;
  archive_fields(body, *this);
  header(kBinaryVersion, fingerprint(body.bytes));
  return std::string(kBinaryMagic) + header.bytes + body.bytes;
}

bool Binary::recognises(std::string_view bytes) { return bytes.starts_with(kBinaryMagic); }

std::optional<Binary> Binary::unpack(std::string_view bytes) {
  BinaryReader reader{bytes};
  if (reader.take(kBinaryMagic.size()) != kBinaryMagic || reader.number() != kBinaryVersion) return std::nullopt;
  const uint64_t expected = reader.number();
  if (fingerprint(reader.rest) != expected) return std::nullopt;
  Binary binary;
  archive_fields(reader, binary);
  return reader.intact ? std::optional(std::move(binary)) : std::nullopt;
}

}  // namespace clocl::runtime
