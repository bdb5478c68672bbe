# SPDX-License-Identifier: MIT
cmake_minimum_required(VERSION 3.13)
project(host C)

option(WITH_HEAPTALLY "Count memory with heaptally" ON)
find_package(heaptally 1.0 REQUIRED)

add_executable(host ../../start.c)
if(WITH_HEAPTALLY)
  target_link_libraries(host PRIVATE heaptally::heaptally)
else()
  target_link_libraries(host PRIVATE heaptally::disabled)
endif()
