# A project of its own, built against an installed lepski.
cmake_minimum_required(VERSION 3.20...4.1)
project(lepski_examples LANGUAGES CXX)

find_package(lepski 0.1 REQUIRED)

add_executable(fit_column fit_column.cpp)
target_link_libraries(fit_column PRIVATE lepski::lepski)

add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE lepski::lepski)
