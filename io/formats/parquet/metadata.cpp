#include "formats/parquet/metadata.h"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <limits>
#include <type_traits>

namespace quern::detail::parquet {
namespace {

namespace thrift = apache::thrift;
using thrift::protocol::TType;
using thrift::transport::TMemoryBuffer;
using Protocol = thrift::protocol::TCompactProtocolT<TMemoryBuffer>;

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
constexpr TType wire_type() {
  using namespace thrift::protocol;
  if constexpr (std::is_same_v<T, bool>) {
    return T_BOOL;
  } else if constexpr (std::is_scalar_v<T>) {
    return sizeof(T) == 1 ? T_BYTE : sizeof(T) == 4 ? T_I32 : T_I64;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return T_STRING;
  } else {
    return is_a<T, std::vector> ? T_LIST : T_STRUCT;
  }
}

std::shared_ptr<thrift::TConfiguration> without_size_limit() {
  thread_local const auto configuration =
      std::make_shared<thrift::TConfiguration>(std::numeric_limits<int>::max());
  return configuration;
}

[[noreturn]] void refuse_thrift() {
  throw thrift::protocol::TProtocolException(thrift::protocol::TProtocolException::INVALID_DATA);
}

template <class Struct>
void read_fields(Protocol& in, Struct& out);

template <class T>
void read_value(Protocol& in, TType type, T& out) {
  if (type != wire_type<T>()) {
    refuse_thrift();
  }
  if constexpr (std::is_same_v<T, bool>) {
    in.readBool(out);
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    in.readByte(out);
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    in.readI64(out);
  } else if constexpr (std::is_scalar_v<T>) {
    std::int32_t number = 0;
    in.readI32(number);
    out = T{number};
  } else if constexpr (std::is_same_v<T, std::string>) {
    in.readBinary(out);
  } else if constexpr (is_a<T, std::vector>) {
    std::uint32_t count = 0;
    for (in.readListBegin(type, count); count != 0; --count) {
      read_value(in, type, out.emplace_back());
    }
  } else {
    read_fields(in, out);
  }
}

template <class Struct>
void read_fields(Protocol& in, Struct& out) {
  std::string name;
  std::uint32_t seen = 0;
  TType type{};
  in.readStructBegin(name);
  for (std::int16_t id = 0; in.readFieldBegin(name, type, id), type != thrift::protocol::T_STOP;) {
    bool is_taken = false;
    out.fields([&]<class T>(int own, T& member) {
      if constexpr (is_a<T, std::optional>) {
        if (own == id && type == wire_type<typename T::value_type>()) {
          read_value(in, type, member.emplace());
          is_taken = true;
        }
      } else if constexpr (!is_a<T, Unread>) {
        if (own == id) {
          read_value(in, type, member);
          seen |= 1U << own;
          is_taken = true;
        }
      }
    });
    if (!is_taken) {
      in.skip(type);
    }
  }
  in.readStructEnd();
  out.fields([seen]<class T>(int own, T& /*member*/) {
    if (!is_a<T, std::optional> && !is_a<T, Unread> && (seen >> own & 1) == 0) {
      refuse_thrift();
    }
  });
}

template <class T>
void write_field(Protocol& out, int id, T& value);

template <class T>
void write_value(Protocol& out, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    out.writeBool(value);
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    out.writeByte(value);
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    out.writeI64(value);
  } else if constexpr (std::is_scalar_v<T>) {
    out.writeI32(static_cast<std::int32_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.writeBinary(value);
  } else if constexpr (is_a<T, std::vector>) {
    out.writeListBegin(wire_type<typename T::value_type>(),
                       static_cast<std::uint32_t>(value.size()));
    for (auto& element : value) {
      write_value(out, element);
    }
  } else {
    out.writeStructBegin("");
    value.fields([&out](int id, auto& member) { write_field(out, id, member); });
    out.writeFieldStop();
    out.writeStructEnd();
  }
}

template <class T>
void write_field(Protocol& out, int id, T& value) {
  if constexpr (is_a<T, std::optional>) {
    if (value) {
      write_field(out, id, *value);
    }
  } else if constexpr (is_a<T, Unread>) {
    write_field(out, id, value.value);
  } else {
    out.writeFieldBegin("", wire_type<T>(), static_cast<std::int16_t>(id));
    write_value(out, value);
  }
}

}  // namespace

template <class Struct>
std::size_t from_thrift(std::string_view bytes, Struct& out) {
  const auto size = static_cast<std::int32_t>(
      std::min<std::size_t>(bytes.size(), std::numeric_limits<int>::max()));
  if (size == 0) {
    return 0;
  }
  const auto buffer = std::make_shared<TMemoryBuffer>(
      reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data())), size,
      TMemoryBuffer::OBSERVE, without_size_limit());
  Protocol in(buffer, size, size);  // These bound the sizes of strings and of lists.
  try {
    read_fields(in, out);
  } catch (const thrift::TException&) {
    return 0;
  }
  return static_cast<std::size_t>(size) - buffer->available_read();
}

template <class Struct>
std::string to_thrift(Struct value) {
  const auto buffer = std::make_shared<TMemoryBuffer>(without_size_limit());
  Protocol out(buffer);
  write_value(out, value);
  return buffer->getBufferAsString();
}

template std::size_t from_thrift(std::string_view, FileMetadata&);
template std::size_t from_thrift(std::string_view, PageHeader&);
template std::string to_thrift(FileMetadata);
template std::string to_thrift(PageHeader);

}  // namespace quern::detail::parquet
