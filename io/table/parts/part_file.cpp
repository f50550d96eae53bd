#include "table/parts/part_file.h"

#include <algorithm>
#include <utility>

#include "columns/storage.h"

namespace quern::detail {
namespace {

constexpr std::size_t ends_per_chunk = 4;

void expect(bool holds) {
  if (!holds) {
    throw Error("it is not as the manifest describes it");
  }
}

}  // namespace

template <class Work>
auto PartFile::naming_file(Work work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(marked_message(error),
                "if the file is damaged, " + operation("verify_table") + " says so")
        .at(printable(path_));
  }
}

PartFile::PartFile(const TableFolder& folder, const StoredFile& file, std::uint64_t rows,
                   const Schema& schema, std::atomic<std::uint64_t>& bytes_read)
    : path_(folder.path_of(file.path)), rows_(rows), schema_(schema), bytes_read_(bytes_read) {
  folder.expect(file);
  naming_file([&] { file_ = std::make_unique<ArrayFile>(path_); });
  watch_.emplace(folder.identify(file, file_->descriptor()));
  naming_file([&] {
    Attributes attributes = file_->attributes("/");
    chunk_rows_ = static_cast<std::size_t>(std::get<std::int64_t>(attributes["chunk_rows"]));
    expect(std::cmp_equal(std::get<std::int64_t>(attributes["quern_rows"]), rows) &&
           chunk_rows_ != 0);
    if (file_->has("/rows")) {
      whole_rows_ = open_members("/rows");
    }
  });
}

std::string PartFile::group_of(std::size_t column) const {
  return "/columns/" + object_name(schema_[column].name);
}

bool PartFile::has(std::size_t column) {
  const std::scoped_lock lock(mutex_);
  if (!presence_.contains(column)) {
    presence_[column] = naming_file([&] { return file_->has(group_of(column)); });
  }
  return presence_[column];
}

void PartFile::inflate(const Array& array, std::size_t chunk, Buffer& planes) {
  planes.resize(array.chunk_rows * array.row_bytes);
  bytes_read_ += file_->read_chunk(array.number, chunk * array.chunk_rows, planes);
  watch_->check(file_->descriptor());
}

Column PartFile::read_dictionary(const std::string& group) {
  ArrayShape shape;
  Buffer planes;
  std::string text;
  const std::size_t bytes = file_->open(group + "/text", shape);
  for (std::size_t chunk = 0; chunk < shape.chunks(); ++chunk) {
    inflate({bytes, shape.chunk_rows, shape.row_bytes()}, chunk, planes);
    text.append(planes.data(), planes.size());
  }
  file_->close(bytes);
  Column dictionary(Type::Text);
  const std::size_t array = file_->open(group + "/text_ends", shape);
  const ColumnCode code{Type::Int64, shape.elements[0]};
  for (std::size_t chunk = 0, begin = 0; chunk < shape.chunks(); ++chunk) {
    inflate({array, shape.chunk_rows, shape.row_bytes()}, chunk, planes);
    const Column ends = code.decode(planes.as<std::uint8_t>(), shape.chunk_rows,
                                    std::min(shape.chunk_rows, shape.rows - dictionary.size()));
    for (const std::int64_t end : ends.ints()) {
      dictionary.append_text(
          std::string_view(text).substr(begin, static_cast<std::size_t>(end) - begin));
      begin = static_cast<std::size_t>(end);
    }
  }
  file_->close(array);
  return dictionary;
}

// An array of plain numbers has one member, with no name.
std::map<std::string, PartFile::Member> PartFile::open_members(const std::string& path) {
  ArrayShape shape;
  const std::size_t number = file_->open(path, shape);
  expect(shape.rows == rows_ && shape.chunk_rows == std::min(chunk_rows_, rows_));
  const Array array{number, shape.chunk_rows, shape.row_bytes()};
  std::map<std::string, Member> members;
  std::size_t first_plane = 0;
  for (const Element& element : shape.elements) {
    members.emplace(element.name, Member{array, element, first_plane});
    first_plane += element.width;
  }
  return members;
}

// Needs the lock.
PartFile::Stored& PartFile::open(std::size_t column) {
  if (const auto found = columns_.find(column); found != columns_.end()) {
    return found->second;
  }
  const std::string group = group_of(column);
  Stored stored;
  stored.code.read(file_->attributes(group));
  if (whole_rows_) {
    const auto member = whole_rows_->find(object_name(schema_[column].name));
    expect(member != whole_rows_->end());
    stored.member = member->second;
  } else {
    const auto members = open_members(group + "/values");
    expect(members.contains(""));
    stored.member = members.at("");
  }
  expect(stored.code.type == schema_[column].type || stored.code.type == Type::Null);
  stored.code.element = stored.member.element;
  if (stored.code.type == Type::Text) {
    stored.code.dictionary = read_dictionary(group);
    if (stored.code.null) {
      stored.code.dictionary.append_null();
    }
  }
  return columns_.emplace(column, std::move(stored)).first->second;
}

Column PartFile::ends(std::size_t column, End end) {
  return naming_file([&] {
    const std::scoped_lock lock(mutex_);
    Stored& stored = open(column);
    if (stored.code.type == Type::Null) {
      return null_column(schema_[column].type, chunks());
    }
    if (!stored.bounds) {
      ArrayShape shape;
      Buffer planes;
      const std::size_t array = file_->open(group_of(column) + "/bounds", shape);
      expect(shape.chunk_rows == chunks() * ends_per_chunk &&
             shape.row_bytes() == stored.code.element.width);
      inflate({array, shape.chunk_rows, shape.row_bytes()}, 0, planes);
      file_->close(array);
      stored.bounds =
          stored.code.decode(planes.as<std::uint8_t>(), shape.chunk_rows, shape.chunk_rows);
    }
    RowList rows(chunks());
    for (std::size_t chunk = 0; chunk < rows.size(); ++chunk) {
      rows[chunk] =
          static_cast<std::uint32_t>(chunk * ends_per_chunk + static_cast<std::size_t>(end));
    }
    return take(*stored.bounds, rows);
  });
}

Bounds PartFile::bounds(const std::vector<bool>& wanted) {
  Bounds all{Batch(chunks()), Batch(chunks())};
  for (std::size_t column = 0; column < wanted.size(); ++column) {
    all.least.add(wanted[column] ? share(ends(column, End::Least)) : nullptr);
    all.greatest.add(wanted[column] ? share(ends(column, End::Greatest)) : nullptr);
  }
  return all;
}

Column PartFile::read(std::size_t column, std::size_t chunk, RowSpan rows, Inflated& inflated) {
  return naming_file([&] {
    std::unique_lock lock(mutex_);
    const Stored& stored = open(column);
    lock.unlock();
    if (stored.code.type == Type::Null || rows.empty()) {
      return null_column(schema_[column].type, rows.size());
    }
    const Member& member = stored.member;
    Buffer& planes = inflated[member.array.number];
    if (planes.size() == 0) {
      inflate(member.array, chunk, planes);
    }
    const std::size_t stride = member.array.chunk_rows;
    Column stretch =
        stored.code.decode(planes.as<std::uint8_t>() + member.first_plane * stride + rows.front(),
                           stride, rows.back() - rows.front() + 1);
    if (stretch.size() == rows.size()) {
      return stretch;
    }
    RowList places(rows.size());
    std::ranges::transform(rows, places.begin(),
                           [first = rows.front()](std::uint32_t row) { return row - first; });
    return take(stretch, places);
  });
}

Batch PartFile::read_all(const std::vector<bool>& wanted) {
  BatchBuffer all;
  for (std::size_t chunk = 0; chunk < chunks(); ++chunk) {
    const RowList rows = all_rows(rows_in(chunk));
    Inflated inflated;
    Batch some(rows.size());
    for (std::size_t column = 0; column < wanted.size(); ++column) {
      some.add(wanted[column] ? share(read(column, chunk, rows, inflated)) : nullptr);
    }
    all.append(some);
  }
  return all.view();
}

}  // namespace quern::detail
