#include "formats/hdf5/attributes.h"

#include <algorithm>

namespace quern::detail {

Handle text_type(std::size_t bytes) {
  constexpr std::string_view action = "make a type";
  Handle type(H5Tcopy(H5T_C_S1), action);
  checked(H5Tset_size(type.get(), bytes), action);
  checked(H5Tset_cset(type.get(), H5T_CSET_UTF8), action);
  checked(H5Tset_strpad(type.get(), bytes == H5T_VARIABLE ? H5T_STR_NULLTERM : H5T_STR_NULLPAD),
          action);
  return type;
}

Column read_strings(hid_t type, std::size_t count, const ReadValues& read) {
  Column texts(Type::Text);
  if (H5Tis_variable_str(type) > 0) {
    struct Pointers : std::vector<char*> {
      ~Pointers() { std::ranges::for_each(*this, H5free_memory); }
    } pointers;
    pointers.resize(count);
    read(Handle(H5Tget_native_type(type, H5T_DIR_DEFAULT), "read a type").get(),
         static_cast<void*>(pointers.data()));
    for (const char* text : pointers) {
      texts.append_text(text != nullptr ? text : "");
    }
    return texts;
  }
  const std::size_t width = H5Tget_size(type);
  const H5T_str_t padding = H5Tget_strpad(type);
  const char pad = padding == H5T_STR_SPACEPAD ? ' ' : '\0';
  std::string bytes(count * width, '\0');
  read(type, bytes.data());
  for (std::size_t row = 0; row < count; ++row) {
    const std::string_view text = std::string_view(bytes).substr(row * width, width);
    texts.append_text(text.substr(
        0, padding == H5T_STR_NULLTERM ? text.find('\0') : text.find_last_not_of(pad) + 1));
  }
  return texts;
}

void write_attributes(hid_t object, const Attributes& attributes) {
  constexpr std::string_view action = "write an attribute";
  const Handle space(H5Screate(H5S_SCALAR), action);
  for (const auto& [name, value] : attributes) {
    const auto* text = std::get_if<std::string>(&value);
    const Handle type = text != nullptr ? text_type(std::max<std::size_t>(text->size(), 1))
                                        : Handle(H5Tcopy(H5T_STD_I64LE), action);
    const Handle attribute(
        H5Acreate2(object, name.c_str(), type.get(), space.get(), H5P_DEFAULT, H5P_DEFAULT),
        action);
    const void* bytes =
        text != nullptr ? static_cast<const void*>(text->c_str()) : &std::get<std::int64_t>(value);
    checked(H5Awrite(attribute.get(), type.get(), bytes), action);
  }
}

Attributes read_attributes(hid_t object) {
  constexpr std::string_view action = "read an attribute";
  std::vector<std::string> names;
  const auto add_name = [](hid_t, const char* name, const H5A_info_t*, void* out) -> herr_t {
    static_cast<std::vector<std::string>*>(out)->emplace_back(name);
    return 0;
  };
  checked(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_name, &names), action);
  Attributes attributes;
  for (const std::string& name : names) {
    const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), action);
    const Handle type(H5Aget_type(attribute.get()), action);
    if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.get()), action).get()) != 1) {
      continue;
    }
    if (H5Tget_class(type.get()) == H5T_INTEGER) {
      checked(H5Aread(attribute.get(), H5T_NATIVE_INT64, &attributes[name].emplace<std::int64_t>()),
              action);
    } else if (H5Tget_class(type.get()) == H5T_STRING && H5Tis_variable_str(type.get()) == 0) {
      const Column text = read_strings(type.get(), 1, [&](hid_t as, void* out) {
        checked(H5Aread(attribute.get(), as, out), action);
      });
      attributes[name] = std::string(text.text(0));
    }
  }
  return attributes;
}

}  // namespace quern::detail
