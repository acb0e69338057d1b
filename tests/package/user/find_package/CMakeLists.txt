cmake_minimum_required(VERSION 3.21)
project(user C CXX)

find_package(arcrt ${WANTED} REQUIRED)
include(../programs.cmake)
