# A project of its own, as yours would be:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=WHERE_QUERN_IS_INSTALLED
cmake_minimum_required(VERSION 3.22)
project(quern_examples LANGUAGES CXX)

if(NOT TARGET quern::quern)
  find_package(quern REQUIRED)
endif()

foreach(example inverted_index k_means one_symbol page_rank rising_streak tera_sort tick_reader
    word_count yearly_map_reduce)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE quern::quern)
endforeach()
