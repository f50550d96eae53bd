#include "table/parts/part_image.h"

#include <algorithm>

#include "columns/rows.h"
#include "columns/storage.h"
#include "formats/hdf5/deflate.h"
#include "kernels/planes.h"
#include "table/parts/column_code.h"
#include "table/seal.h"

namespace quern::detail {
namespace {

using Words = std::span<const std::int64_t>;

// An array with a member for each of `members`, which are equally long.
ArrayFileContent::Array array_of(std::string path, std::vector<Element> elements,
                                 const std::vector<Words>& members, std::size_t chunk_rows) {
  const std::size_t rows = members[0].size();
  ArrayFileContent::Array array{
      std::move(path),
      {std::move(elements), rows, std::clamp<std::size_t>(rows, 1, chunk_rows)},
      {}};
  const std::size_t stride = array.shape.chunk_rows;
  constexpr std::size_t chunks_alike = 4;
  std::size_t noise = 0;
  std::string planes;
  for (std::size_t begin = 0; begin < rows; begin += stride) {
    planes.assign(stride * array.shape.row_bytes(), '\0');
    auto* out = reinterpret_cast<std::uint8_t*>(planes.data());
    for (std::size_t i = 0; i < members.size(); ++i) {
      const std::size_t width = array.shape.elements[i].width;
      pack_integers(members[i].subspan(begin, std::min(stride, rows - begin)), width, stride, out);
      out += width * stride;
    }
    noise = array.chunks.size() % chunks_alike == 0 ? leading_noise(planes, stride) : noise;
    array.chunks.push_back(deflate_chunk(planes, noise));
  }
  return array;
}

void add_dictionary(const std::string& group, const Column& dictionary, ArrayFileContent& content) {
  constexpr std::size_t chunk_bytes = 1 << 20;
  std::string text;
  std::vector<std::int64_t> ends;
  for (std::size_t row = 0; row < dictionary.size() && !dictionary.is_null(row); ++row) {
    text += dictionary.text(row);
    ends.push_back(static_cast<std::int64_t>(text.size()));
  }
  const std::size_t chunk = std::clamp<std::size_t>(text.size(), 1, chunk_bytes);
  ArrayFileContent::Array bytes{group + "/text", {{Element()}, text.size(), chunk}, {}};
  text.resize(bytes.shape.chunks() * chunk);
  for (std::size_t begin = 0; begin < text.size(); begin += chunk) {
    const std::string_view part = std::string_view(text).substr(begin, chunk);
    bytes.chunks.push_back(deflate_chunk(part, leading_noise(part, chunk)));
  }
  content.arrays.push_back(std::move(bytes));
  content.arrays.push_back(
      array_of(group + "/text_ends", {{Element::Kind::Signed, 8}}, {ends}, chunk_bytes / 8));
}

}  // namespace

PartImage part_image(std::span<const Batch> pieces, const Schema& schema, PartLayout layout) {
  std::size_t rows = 0;
  for (const Batch& piece : pieces) {
    rows += piece.rows();
  }
  ArrayFileContent content{{{"/",
                             {{"quern_rows", static_cast<std::int64_t>(rows)},
                              {"chunk_rows", static_cast<std::int64_t>(layout.chunk_rows)}}},
                            {"/columns", {}}},
                           {}};
  Batch bounds(2);
  std::vector<Element> members;
  std::vector<Column> member_words;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (!pieces[0].columns()[i]) {
      bounds.add(nullptr);
      continue;
    }
    Column values(schema[i].type);
    Storage::reserve(values, rows);
    for (const Batch& piece : pieces) {
      values.append(piece[i], 0, piece.rows());
    }
    CodedColumn coded = encode_column(values, layout.chunk_rows);
    bounds.add(take(values, coded.extremes));
    const Element element = coded.code.element;
    const std::string group = "/columns/" + object_name(schema[i].name);
    content.groups.emplace_back(group, coded.code.attributes());
    content.arrays.push_back(
        array_of(group + "/bounds", {element}, {coded.bounds}, coded.bounds.size()));
    if (values.type() == Type::Text) {
      add_dictionary(group, coded.code.dictionary, content);
    }
    if (layout.is_by_rows) {
      members.push_back({element.kind, element.width, object_name(schema[i].name)});
      member_words.push_back(std::move(coded.words));
    } else {
      content.arrays.push_back(
          array_of(group + "/values", {element}, {coded.words.ints()}, layout.chunk_rows));
    }
  }
  if (layout.is_by_rows) {
    std::vector<Words> words(members.size());
    std::ranges::transform(member_words, words.begin(),
                           [](const Column& column) { return column.ints(); });
    content.arrays.push_back(array_of("/rows", members, words, layout.chunk_rows));
  }
  return {sealed(file_image(content)), bounds};
}

}  // namespace quern::detail
