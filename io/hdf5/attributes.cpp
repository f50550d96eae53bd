#include "hdf5/attributes.h"

#include <cstring>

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
      std::string text(H5Tget_size(type.get()), '\0');
      checked(H5Aread(attribute.get(), type.get(), text.data()), action);
      text.resize(std::strlen(text.c_str()));
      attributes[name] = text;
    }
  }
  return attributes;
}

}  // namespace quern::detail
