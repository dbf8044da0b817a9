cmake_minimum_required(VERSION 3.16)
project(bot LANGUAGES CXX)

find_package(nlohmann_json 3.7 REQUIRED)

add_executable(bot bot.cpp)
target_compile_features(bot PRIVATE cxx_std_17)
target_link_libraries(bot PRIVATE nlohmann_json::nlohmann_json)
